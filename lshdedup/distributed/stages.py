"""The stages between reading and writing, in order, with what each receives."""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

from lshdedup.distributed import candidates, deciding, surveying
from lshdedup.distributed import channels as c
from lshdedup.distributed.serving import serve
from lshdedup.distributed.tasks import Task


class Stage(NamedTuple):
    name: str
    function: Callable[[Task], None]
    by: Literal["part", "range", "run"]  # it has a task for each
    received: list[c.Channel]


_ASKED = [c.WANTED, c.WANTED_COPIES, *c.STORED]
NAMING = [
    Stage("send addresses", surveying.send_addresses, "part", [c.PAGES]),
    Stage("find named", surveying.find_named, "range", [c.ADDRESSES, c.CLAIMS]),
    Stage("mark named", surveying.mark_named, "part", [c.NAMED, c.PAGES]),
]
TEMPLATES = [
    Stage("send frame keys", surveying.send_frame_keys, "part", [*c.STORED]),
    Stage("count support", surveying.count_support, "range", [c.FRAME_KEYS]),
    Stage("offer samples", surveying.offer_samples, "part", [c.FRAME_SKETCHES, c.SUPPORTS, *c.STORED]),
    Stage("learn templates", surveying.learn_templates, "range", [c.SAMPLES]),
    Stage("take out templates", surveying.take_out_templates, "part", [c.FRAMED, c.TEMPLATES, *c.STORED]),
]
REVISING = Stage("send revisions", surveying.send_revisions, "part", [*c.STORED])
MATCHING = [
    Stage("offer originals", candidates.offer_originals, "part", [c.PAGES]),
    Stage("choose originals", candidates.choose_originals, "range", [c.OFFERS]),
    Stage("send band keys", candidates.send_band_keys, "part", [c.DISTINCT, c.VALUES]),
    Stage("find buckets", candidates.find_band_buckets, "range", [c.KEYS, c.THIN_KEYS]),
    Stage("serve buckets", partial(serve, with_evidence=False), "part", _ASKED),
    Stage("link buckets", candidates.link_small_buckets, "range", [c.SERVED, c.BUCKETS, c.CROWDS]),
    Stage("serve slices", serve, "part", _ASKED),
    Stage("link slices", candidates.link_slices, "range", [c.SERVED, c.SLICES]),
    Stage("assign components", deciding.assign_components, "run", [c.LINKED, c.COPIES]),
    Stage("serve components", serve, "part", _ASKED),
    Stage("decide", deciding.decide_components, "range", [c.SERVED, c.GROUPS]),
    Stage("make rows", deciding.make_rows, "part", [c.PAGES, c.PARTNERS, c.RUNNERS_UP, c.CUT_SHORT]),
]
