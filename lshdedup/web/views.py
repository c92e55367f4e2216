"""What the page shows. The report embeds these values as JSON, and the server answers with the same ones."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, dataclass_transform

from lshdedup.changes.recent import Change
from lshdedup.index.search.queries import Match, PassageMatch


@dataclass_transform(frozen_default=True)
class View:
    """Each of its subclasses is a frozen dataclass."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True)(cls)


class Totals(View):
    """Pages by status. `outside` counts duplicates of another index's pages; `bytes` and `saved` are raw sizes."""

    pages: int
    unique: int
    canonical: int
    duplicate: int
    empty: int
    error: int
    excluded: int
    outside: int
    clusters: int
    bytes: int
    saved: int  # of the duplicates and the excluded pages
    skipped: int  # files and records that are not pages


class SiteShare(View):
    site: str
    pages: int
    duplicates: int
    saved: int


class Unreadable(View):
    """An index of format 1 did not record the `source` and `record`."""

    id: str
    reason: str
    source: str | None
    record: int | None


class FileErrors(View):
    source: str
    errors: int


class Name(View):
    id: str
    url: str | None
    title: str | None


class Place(Name):
    """A page and where it was read. Ids may repeat, so `row` tells the pages of one clustering apart."""

    row: int
    source: str
    record: int


class Outcome(Place):
    """What became of a page that is in no cluster. An excluded one has the `passage` that it shares, if it is known."""

    status: str
    excluded_by: str | None
    has_lookalike: bool
    passage: str | None = None


class Overview(View):
    """`stale` means that the index has changed since, and `partial` counts pages whose search was cut short.

    An index's `errors` are pages whose latest visit could not be read, and its `totals` count no errors.
    """

    threshold: float
    exact: bool
    partial: int
    totals: Totals
    sites: list[SiteShare]
    site_count: int
    excluded: list[Outcome]
    rules: dict[str, int]  # the pairs that each kept apart
    empty_files: list[str]
    without_evidence: int  # pages of an index that are twins only of their copies
    errors: list[Unreadable] = field(default_factory=list)
    error_count: int = 0
    error_files: list[FileErrors] = field(default_factory=list)
    error_file_count: int = 0
    stale: bool = False


class Member(Place):
    """A duplicate, with its similarity to its canonical, what that was measured on, and why the canonical won.

    `lacking` counts its words that the canonical lacks. With `kept_apart` it is no duplicate, because of that rule.
    """

    similarity: float
    basis: str = "main"
    verified: str = "estimate"
    reason: str | None = None
    lacking: int | None = None
    kept_apart: str | None = None


class Cluster(View):
    """A canonical, why it won over the runner-up, and some or all of its duplicates, weakest first."""

    canonical: Place
    reason: str
    duplicates: int
    weakest: float
    saved: int
    lacking: int | None  # the most of any duplicate
    members: list[Member]


class Clusters(View):
    """One stretch of the `total` clusters that pass the filter, and the first of the other pages that do."""

    threshold: float
    total: int
    clusters: list[Cluster]
    others: list[Outcome]
    other_count: int
    stale: bool = False


class Step(View):
    threshold: float
    dropped: int
    estimated: bool


class Example(View):
    kept: Place
    other: Member


class KeptApart(View):
    """One stretch of the `total` pairs that reach the threshold, were both kept, and pass the filter."""

    threshold: float
    rules: dict[str, int]
    total: int
    pairs: list[Example]
    stale: bool = False


class Thresholds(View):
    """The pages that each threshold would drop, and example pairs by rising similarity. `method` explains estimates."""

    threshold: float
    pages: int
    dropped: int
    steps: list[Step]
    method: str
    examples: list[Example]
    stale: bool = False


class Side(View):
    """One page of a pair. A query has no id. If its text cannot be shown, `missing` says why."""

    id: str | None
    url: str | None
    title: str
    source: str
    record: int
    fingerprint: str | None
    words: dict[str, int]
    missing: str | None = None


class Excerpt(View):
    """A piece of a word diff, or of one page's text. A gap stands for words that are left out."""

    kind: Literal["same", "removed", "added", "plain", "template", "shared", "gap"]
    text: str


class OwnTexts(View):
    """What a run compared of two pages and what it took for template, and the former's similarity."""

    a: list[Excerpt]
    b: list[Excerpt]
    similarity: float


class Shared(View):
    """The passages that two pages share, in the text of each, if both texts can be had."""

    a: Side
    b: Side
    in_a: list[Excerpt] | None
    in_b: list[Excerpt] | None


class Pair(View):
    """Two pages compared. Without both texts there is no `diff` of `region`, and similarities are not `exact`.

    Where a run took a template out of either page, the diff is of their `own` texts. `a_in_b` is the exact share of
    the shingles of a's main that b's has too. `lacking` has what b shows and a does not: the words of each region,
    its title and its pictures. `grounds` has a diff of each thing that a rule may rest on, such as the headline.
    """

    a: Side
    b: Side
    similarity: float | None
    regions: dict[str, float | None]
    exact: bool
    region: str
    diff: list[Excerpt] | None
    diff_cut: bool
    own: OwnTexts | None = None
    a_in_b: float | None = None
    b_in_a: float | None = None
    lacking: dict[str, str] = field(default_factory=dict)
    grounds: dict[str, list[Excerpt]] = field(default_factory=dict)


class RegionChange(View):
    region: str
    pieces: list[Excerpt]


class FieldChange(View):
    """Of the metadata, or of a link, image, price or watched part."""

    field: str
    pieces: list[Excerpt]


class Revision(View):
    """A version against the one before. It has `diffs` where both texts were kept, and a `location` if it moved."""

    at: datetime
    change: str
    regions: list[str]
    similarity: float | None
    fingerprint: str | None
    diffs: list[RegionChange]
    edits: list[FieldChange]
    location: str | None


class Outage(View):
    """The page has been unreachable on every visit `since`, on the first with this `status`."""

    since: datetime
    status: int


class PageView(View):
    """A stored page, the text of each region if it can be had, and the latest of its `versions`, most recent first."""

    page: Side
    site: str
    texts: dict[str, str] | None
    history: list[Revision]
    versions: int
    outage: Outage | None


class RecentChange(Change, View):
    url: str | None = None


class Verdict(View):
    """A site's verdict, its pages by kind of change, and the first of the `recrawl_count` ids to visit again."""

    site: str
    verdict: str
    counts: dict[str, int]
    recrawl: list[str]
    recrawl_count: int


class Changes(View):
    """The most recent changes, with `more` if there are older ones, and the most pressing site verdicts."""

    changes: list[RecentChange]
    more: bool
    sites: list[Verdict]
    site_count: int


class Similar(View):
    matches: list[Match]  # best first


class Containing(View):
    """The pages that share a passage with the query, most covered first. `notes` say what may have been missed."""

    matches: list[PassageMatch]
    notes: list[str]


class Found(View):
    """The pages that are like the query as a whole, and in `passages` the others that hold a part of it."""

    read_as: Literal["id", "html", "text"]
    id: str | None  # if it was read as a stored page
    matches: list[Match]
    passages: list[PassageMatch]
    notes: list[str]


class Problem(View):
    detail: str
