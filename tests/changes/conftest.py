import pytest

from lshdedup import Index


@pytest.fixture
def index(tmp_path):
    return Index(tmp_path / "index")
