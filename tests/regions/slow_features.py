"""The slow, obvious twin of cues.py and features.py, over the elements and blocks of slow_scanner.py."""

import math
import re
import unicodedata
from functools import cache
from itertools import pairwise

from lshdedup.html import vocabulary as v
from lshdedup.regions import thresholds as t
from lshdedup.regions.feature_columns import NO_TIME
from tests.html.slow_scanner import hash_of, weight_row

KINDS = {
    name: getattr(v, name)
    for name in ("HEADING", "H1", "PARAGRAPH", "ITEM", "CELL", "PRE", "FORM", "CONTROL", "HIDDEN", "QUOTE", "ARTICLE")
} | {"MAIN": v.MAIN_LANDMARK, "HEADER_OR_FOOTER": v.HEADER | v.FOOTER}
NAMED = {"CONTENT": v.SAYS_CONTENT, "COMMENTS": v.SAYS_COMMENTS, "FRAME": v.SAYS_NAV | v.SAYS_ASIDE | v.SAYS_FOOTER}


def opening(block):
    return block.text.encode()[: t.FIRST_BYTES]


def has_price(block):
    return bool(re.search(rb"\$|\xc2[\xa3\xa5]|\xe2\x82", opening(block)))  # $, £, ¥, and € with its neighbours


def has_time(block):
    return bool(re.search(rb"\d:\d\d|\d[-./]\d\d[-./]", opening(block)))


def last_mark(block):
    """In ASCII, with \\1 for an ellipsis and @ for no mark."""
    if block.text.endswith(("...", "…")):
        return "\1"
    last = block.text[-1]
    if "\uff01" <= last <= "\uff1f":
        last = unicodedata.normalize("NFKC", last)
    last = "." if last in "\u3002\u0964\u06d4" else '"' if last in "\u2019“”」«»" else last
    return last if "!" <= last <= "?" and not last.isdigit() else "@"


def first_words(block):
    words = re.findall(rb"[A-_a-\xff]+", opening(block))[: t.FIRST_WORDS]
    return [weight_row(hash_of(v.WORD_SEED, word)) for word in words]


def shape_cues(block):
    size = sum(block.words > step for step in (0, 1, 2, 4, 8, 16, 32, 64, 128))
    thirds_linked = (3 * block.linked + block.words // 2) // max(1, block.words)
    signs = has_price(block) + 2 * ("©".encode() in opening(block)) + 4 * (b"|" in opening(block))
    return [
        1 + size + 10 * thirds_linked + 40 * min(3, block.stops),
        weight_row(hash_of(v.TAG_SEED, block.element.tag.encode()) // 2 + 4 * (size // 2) + thirds_linked),
        256 + ord(last_mark(block)) + 128 * (size // 3) + 512 * (block.digits > 0),
        2048 + signs + 8 * has_time(block) + 16 * size,
    ]


def scores_of(block, weights):
    def of_names(element, column):
        return sum(float(weights[name, column]) for name in element.names) / math.sqrt(max(1, len(element.names)))

    far = [of_names(element, 0) for element in block.element.lineage()]
    near = sum(of_names(element, 1) * t.FADE**level for level, element in enumerate(block.element.lineage()))
    text = sum(float(weights[cue, 2]) for cue in shape_cues(block) + first_words(block))
    return {
        "FAR_SCORE": sum(far),
        "NEAR_SCORE": near,
        "TEXT_SCORE": text,
        "LOWEST_SCORE": min(far),
        "HIGHEST_SCORE": max(far),
        "TOTAL_SCORE": sum(far) + near + text,
    }


class Features:
    def __init__(self, elements, blocks, weights):
        self.elements, self.blocks, self.page = elements, blocks, elements[0]
        self.scores = {block: scores_of(block, weights) for block in blocks}
        self.keys = {block: (len(block.text.encode()), block.digits, first_words(block)) for block in blocks}
        self.held = {element: [] for element in elements}
        for block in blocks:
            for element in block.element.lineage():
                self.held[element].append(block)
        self.total = max(1, self.mass(self.held[self.page]))
        half = self.mass(blocks) / 2
        self.spine = [self.page, *(element for element in elements[1:] if self.mass(self.held[element]) > half)]
        self.kin = {}
        for block in blocks:
            self.kin.setdefault(self.path(block), []).append(block)
        self.body = max(self.kin.values(), key=lambda kin: self.mass(kin) * (t.SCATTERED_WORTH + self.joined(kin)))
        self.profile, self.children = cache(self.profile), cache(self.children)

    def belief(self, block):
        score = self.scores[block]["TOTAL_SCORE"]
        return 0.5 + 0.5 * score / math.sqrt(3 + score**2)

    def mass(self, blocks):
        return sum(block.words * self.belief(block) for block in blocks)

    def path(self, block):
        return tuple((element.tag, len(element.names)) for element in block.element.lineage())

    def joined(self, kin):
        return (1 + sum(one in kin and other in kin for one, other in pairwise(self.blocks))) / len(kin)

    def kinship(self, block):
        kin, body_words = self.kin[self.path(block)], sum(other.words for other in self.body)
        before = [other for other in self.blocks[: self.blocks.index(block)] if other in self.body]

        def over_body(name):
            mean = sum(other.words * self.scores[other][name] for other in self.body) / max(1, body_words)
            return self.scores[block][name] - mean

        return {
            "KIN_BLOCKS": len(kin),
            "KIN_MASS_SHARE": self.mass(kin) / self.total,
            "KIN_MEAN_BELIEF": self.mass(kin) / max(1, sum(other.words for other in kin)),
            "BODY_SHARE_BEFORE": sum(other.words for other in before) / max(1, body_words),
            "BODY_MASS_SHARE": self.mass(self.body) / self.total,
            "BODY_JOINED_SHARE": self.joined(self.body),
            "BODY_WORDS_PER_BLOCK": body_words / len(self.body),
            "NEAR_SCORE_OVER_BODY": over_body("NEAR_SCORE"),
            "NAME_SCORE_OVER_BODY": over_body("NEAR_SCORE") + over_body("FAR_SCORE"),
        }

    def titles(self, element):
        return sum(block.element.within(v.H1) for block in self.held[element])

    def children(self, element):
        return [child for child in self.elements if child.parent is element and self.held[child]]

    def subtree(self, element):
        return [element, *(inner for child in self.children(element) for inner in self.subtree(child))]

    def outermost(self, element):
        """The outermost element with the same blocks."""
        return [around for around in element.lineage() if self.held[around] == self.held[element]][-1]

    def group_around(self, element):
        return self.outermost(element).parent or self.page

    def look_alike(self, one, other):
        same_kind = (one.tag, len(one.names)) == (other.tag, len(other.names))
        return same_kind and abs(len(self.held[one]) - len(self.held[other])) <= 1

    def profile(self, element):
        blocks, outermost = self.held[element], self.outermost(element)
        words = sum(block.words for block in blocks)
        inner = [each for each in self.subtree(element) if each is not self.page]
        siblings = self.children(outermost.parent) if outermost.parent else []
        offers = [b for b in blocks if b.element.within(v.CONTROL) or (has_price(b) and not b.element.within(v.PRE))]
        return {
            "ALL_WORDS": words,
            "ALL_LINKED_SHARE": sum(block.linked for block in blocks) / max(1, words),
            "MEAN_BELIEF": self.mass(blocks) / max(1, words),
            "MASS_SHARE": self.mass(blocks) / self.total,
            "WORDS_PER_BLOCK": words / len(blocks),
            "IMAGES_PER_WORD": sum(each.images for each in self.subtree(outermost)) / max(1, words),
            "PARAGRAPH_SHARE": sum(b.words for b in blocks if b.element.within(v.PARAGRAPH)) / max(1, words),
            "HEADINGS": sum(block.element.within(v.HEADING) for block in blocks),
            "PEERS": sum(self.look_alike(*pair) for pair in pairwise(siblings)),
            "OFFERS_PER_BLOCK": len(offers) / len(blocks),
            "TIMES_PER_BLOCK": sum(map(has_time, blocks)) / len(blocks),
            "ENDED_SHARE": sum(b.words for b in blocks if last_mark(b) in '.!?"') / max(1, words),
            "ELEMENTS_PER_BLOCK": len(inner) / len(blocks),
            "NAMES_PER_ELEMENT": sum(len(each.names) for each in inner) / max(1, len(inner)),
        }

    def side(self, block, others):
        """`others` runs from one end of the page up to the block."""
        near = far = linked = 0
        for other in others:
            near = (near * t.NEAR_WORDS + self.belief(other) * other.words) / (t.NEAR_WORDS + other.words)
            far = (far * t.FAR_WORDS + self.belief(other) * other.words) / (t.FAR_WORDS + other.words)
            linked = (linked * t.NEAR_WORDS + other.linked) / (t.NEAR_WORDS + other.words)
        run = [*others, block]
        headings = [at for at, other in enumerate(run) if other.element.within(v.HEADING)]
        times = [at for at, other in enumerate(others) if has_time(other)]
        titles = [at for at, other in enumerate(others) if other.element.within(v.H1)]
        return {
            "NEIGHBOUR_SCORE": self.scores[others[-1]]["TOTAL_SCORE"] if others else 0,
            "NEIGHBOUR_WORDS": others[-1].words if others else 0,
            "NEAR_BELIEF": near,
            "FAR_BELIEF": far,
            "NEAR_LINKED_SHARE": linked,
            "SIDE_MASS_SHARE": self.mass(others) / self.total,
            "HEADING_SCORE": self.scores[run[headings[-1]]]["TEXT_SCORE"] if headings else 0,
            "WORDS_FROM_HEADING": sum(other.words for other in others[max(headings, default=0) :]),
            "WORDS_FROM_H1": sum(other.words for other in others[titles[0] + 1 :]) if titles else -1,
            "WORDS_FROM_TIME": sum(other.words for other in others[times[-1] + 1 :]) if times else NO_TIME,
        }

    def place(self, element):
        siblings = self.children(element.parent) if element.parent else [element]
        at = siblings.index(element)
        earlier, later = siblings[:at], siblings[at + 1 :]
        return {
            "EARLIER_SIBLINGS": min(t.MOST_SIBLINGS, len(earlier)),
            "LATER_SIBLINGS": min(t.MOST_SIBLINGS, len(later)),
            "PREVIOUS_LINKED_SHARE": self.profile(earlier[-1])["ALL_LINKED_SHARE"] if earlier else -1,
            "NEXT_LINKED_SHARE": self.profile(later[0])["ALL_LINKED_SHARE"] if later else -1,
        }

    def of(self, block):
        """The block's features by name, in the order that the trees were trained on. Parts are nested dicts."""
        at, element, words = self.blocks.index(block), block.element, max(1, block.words)
        lineage, core = element.lineage(), self.spine[-1]
        off_spine = [around for around in lineage if around not in self.spine]
        fork = lineage[len(off_spine)]
        branch = off_spine[-1] if off_spine else fork
        titled = next((around for around in lineage if self.titles(around)), self.page)
        inner = element if len(self.held[element]) > 1 else self.group_around(element)
        middle = self.group_around(inner)
        after_core = self.elements.index(branch) > self.elements.index(core)
        page, of_branch = self.profile(self.page), self.profile(branch)
        return {
            **self.scores[block],
            "WORDS": block.words,
            "LINKED_SHARE": block.linked / words,
            "STRONG_SHARE": block.strong / words,
            "STOPS_PER_WORD": block.stops / words,
            "COMMAS_PER_WORD": block.commas / words,
            "DIGITS_PER_WORD": block.digits / words,
            "IS_NAMED": bool(element.traits & v.NAMED),
            "REPEATS": sum(self.keys[other] == self.keys[block] for other in self.blocks[:at]),
            **{f"IN_{name}": element.within(traits) for name, traits in KINDS.items()},
            **{f"NAMED_{name}": any(around.says & says for around in lineage) for name, says in NAMED.items()},
            "BEFORE": self.side(block, self.blocks[:at]),
            "AFTER": self.side(block, self.blocks[:at:-1]),
            "INNER_GROUP": self.profile(inner),
            "MIDDLE_GROUP": self.profile(middle),
            "OUTER_GROUP": self.profile(self.group_around(middle)),
            "BRANCH": of_branch,
            "FORK_MASS_SHARE": self.profile(fork)["MASS_SHARE"],
            "FORK_MEAN_BELIEF": self.profile(fork)["MEAN_BELIEF"],
            "FORK_CHILDREN": len(self.children(fork)),
            "SIDE_OF_CORE": 0 if fork is core else 1 if after_core else -1,
            "DEPTH_OFF_SPINE": sum(self.held[around] != self.held[around.parent] for around in off_spine),
            "TITLED_MASS_SHARE": self.profile(titled)["MASS_SHARE"] if self.titles(self.page) else -1,
            "TITLED_WORD_SHARE": self.profile(titled)["ALL_WORDS"] / max(1, page["ALL_WORDS"]),
            "BRANCH_TITLES": self.titles(branch),
            "CORE_TITLES": self.titles(core),
            "CORE_MEAN_BELIEF": self.profile(core)["MEAN_BELIEF"],
            "CORE_WORDS_PER_BLOCK": self.profile(core)["WORDS_PER_BLOCK"],
            "PAGE_LINKED_SHARE": page["ALL_LINKED_SHARE"],
            "PAGE_MEAN_BELIEF": page["MEAN_BELIEF"],
            "PAGE_MASS": self.total,
            "BRANCH_STOPS_PER_WORD": sum(b.stops for b in self.held[branch]) / max(1, of_branch["ALL_WORDS"]),
            "BRANCH_BELIEF_OVER_PAGE": of_branch["MEAN_BELIEF"] - page["MEAN_BELIEF"],
            "PAGE_OFFERS_PER_BLOCK": page["OFFERS_PER_BLOCK"],
            "PAGE_ELEMENTS_PER_BLOCK": page["ELEMENTS_PER_BLOCK"],
            "PAGE_NAMES_PER_ELEMENT": page["NAMES_PER_ELEMENT"],
            "BRANCH_PLACE": self.place(branch),
            "FORK_PLACE": self.place(fork),
            **self.kinship(block),
        }
