"""The commands that need no index."""

import typer

commands = typer.Typer()
