"""Regions change only with MODEL_VERSION. Otherwise an index would report each moved edge as a change of content."""

import json

import pytest

from tests.regions.pages import split
from tests.regions.snapshot import SNAPSHOT, current, moved, renew
from tests.regions.varied import varied_page
from training.building import compiled


def test_pages_are_split_as_this_version_recorded():
    recorded, found = json.loads(SNAPSHOT.read_text()), current()
    renewal = "run `python -m tests.regions.snapshot`"
    assert found["model_version"] == recorded["model_version"], f"MODEL_VERSION changed, so {renewal}."
    assert not moved(recorded, found), f"If these pages should change, raise MODEL_VERSION and {renewal}."


def test_the_model_both_takes_and_leaves_blocks_on_most_pages():
    """Pages that landmarks settle would not notice a change to the model."""
    decided = 0
    for seed in range(100):
        found = split(varied_page(seed))
        _, is_open = compiled("stages").candidates_of(found.outline)
        decided += len(set(found.is_main[is_open])) == 2
    assert decided > 50


@pytest.mark.parametrize(
    ("version", "regions", "allowed"),
    [(4, "ax", False), (3, "ax", False), (4, "a", False), (5, "ax", True), (4, "abc", True)],
)
def test_other_regions_are_recorded_only_under_a_higher_version(tmp_path, version, regions, allowed):
    path = tmp_path / "snapshot.json"
    old, new = {"model_version": 4, "regions": ["a", "b"]}, {"model_version": version, "regions": list(regions)}
    path.write_text(json.dumps(old))
    if allowed:
        renew(path, new)
    else:
        with pytest.raises(SystemExit, match="Raise MODEL_VERSION"):
            renew(path, new)
    assert json.loads(path.read_text()) == (new if allowed else old)
