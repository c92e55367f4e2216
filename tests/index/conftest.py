import pytest

from lshdedup import Index


@pytest.fixture
def index(tmp_path, monkeypatch):
    """Not made yet. It is the folder `index` in an empty working folder."""
    monkeypatch.chdir(tmp_path)
    return Index("index")
