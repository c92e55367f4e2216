def __getattr__(name: str) -> int:
    """The constants of vocabulary.pxd."""
