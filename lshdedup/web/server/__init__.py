"""The server: the same page over a JSON API."""
