"""The slow, obvious twin of cues.pxd and describing.pxd, over the elements and blocks of slow_scanner.py."""

import math
import re
import unicodedata
from functools import cache
from itertools import pairwise

from lshdedup.html import vocabulary as v
from tests.html.slow_scanner import hash_of, weight_row

FADE, SCATTERED_WORTH = 0.5, 0.25
FIRST_WORDS, FIRST_BYTES, NEAR_WORDS, NO_TIME = 8, 64, 15, 100_000
KINDS = {name: getattr(v, name) for name in ("HEADING", "ITEM", "CELL", "PRE", "CONTROL", "QUOTE")}
KINDS["main"] = v.MAIN_LANDMARK
NAMED = {"content": v.SAYS_CONTENT, "comments": v.SAYS_COMMENTS, "frame": v.SAYS_NAV | v.SAYS_ASIDE | v.SAYS_FOOTER}


def opening(block):
    return block.text.encode()[:FIRST_BYTES]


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
    words = re.findall(rb"[A-_a-\xff]+", opening(block))[:FIRST_WORDS]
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
    near = sum(of_names(element, 1) * FADE**level for level, element in enumerate(block.element.lineage()))
    text = sum(float(weights[cue, 2]) for cue in shape_cues(block) + first_words(block))
    return {
        "far": sum(far),
        "near": near,
        "text": text,
        "lowest": min(far),
        "total": sum(far) + near + text,
    }


class Features:
    def __init__(self, elements, blocks, weights):
        self.elements, self.blocks, self.page = elements, blocks, elements[0]
        self.scores = {block: scores_of(block, weights) for block in blocks}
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
        self.body = max(self.kin.values(), key=lambda kin: self.mass(kin) * (SCATTERED_WORTH + self.joined(kin)))
        self.profile, self.children = cache(self.profile), cache(self.children)

    def belief(self, block):
        score = self.scores[block]["total"]
        return 0.5 + 0.5 * score / math.sqrt(3 + score**2)

    def mass(self, blocks):
        return sum(block.words * self.belief(block) for block in blocks)

    def path(self, block):
        return tuple((element.tag, len(element.names)) for element in block.element.lineage())

    def joined(self, kin):
        return (1 + sum(one in kin and other in kin for one, other in pairwise(self.blocks))) / len(kin)

    def kinship(self, block):
        kin, body_words = self.kin[self.path(block)], sum(other.words for other in self.body)

        def over_body(name):
            mean = sum(other.words * self.scores[other][name] for other in self.body) / max(1, body_words)
            return self.scores[block][name] - mean

        return {
            "kin_blocks": len(kin),
            "kin_mass_share": self.mass(kin) / self.total,
            "kin_mean_belief": self.mass(kin) / max(1, sum(other.words for other in kin)),
            "body_words_per_block": body_words / len(self.body),
            "near_score_over_body": over_body("near"),
            "name_score_over_body": over_body("near") + over_body("far"),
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

    def profile(self, element):
        blocks = self.held[element]
        words = sum(block.words for block in blocks)
        inner = [each for each in self.subtree(element) if each is not self.page]
        offers = [b for b in blocks if b.element.within(v.CONTROL) or (has_price(b) and not b.element.within(v.PRE))]
        return {
            "words": words,
            "linked_share": sum(block.linked for block in blocks) / max(1, words),
            "mean_belief": self.mass(blocks) / max(1, words),
            "mass_share": self.mass(blocks) / self.total,
            "words_per_block": words / len(blocks),
            "paragraph_share": sum(b.words for b in blocks if b.element.within(v.PARAGRAPH)) / max(1, words),
            "headings": sum(block.element.within(v.HEADING) for block in blocks),
            "offers_per_block": len(offers) / len(blocks),
            "times_per_block": sum(map(has_time, blocks)) / len(blocks),
            "ended_share": sum(b.words for b in blocks if last_mark(b) in '.!?"') / max(1, words),
            "elements_per_block": len(inner) / len(blocks),
            "names_per_element": sum(len(each.names) for each in inner) / max(1, len(inner)),
        }

    def side(self, block, others):
        """`others` runs from one end of the page up to the block."""
        linked = 0
        for other in others:
            linked = (linked * NEAR_WORDS + other.linked) / (NEAR_WORDS + other.words)
        run = [*others, block]
        headings = [at for at, other in enumerate(run) if other.element.within(v.HEADING)]
        times = [at for at, other in enumerate(others) if has_time(other)]
        titles = [at for at, other in enumerate(others) if other.element.within(v.H1)]
        return {
            "neighbour_score": self.scores[others[-1]]["total"] if others else 0,
            "neighbour_words": others[-1].words if others else 0,
            "near_linked_share": linked,
            "mass_share": self.mass(others) / self.total,
            "heading_score": self.scores[run[headings[-1]]]["text"] if headings else 0,
            "words_from_heading": sum(other.words for other in others[max(headings, default=0) :]),
            "words_from_h1": sum(other.words for other in others[titles[0] + 1 :]) if titles else -1,
            "words_from_time": sum(other.words for other in others[times[-1] + 1 :]) if times else NO_TIME,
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
        page = self.profile(self.page)
        return {
            "scores": self.scores[block],
            "words": block.words,
            "linked_share": block.linked / words,
            "digits_per_word": block.digits / words,
            "repeats": sum(other.text == block.text for other in self.blocks[:at]),
            **{f"in_{name.lower()}": element.within(traits) for name, traits in KINDS.items()},
            **{f"named_{name}": any(around.says & says for around in lineage) for name, says in NAMED.items()},
            "before": self.side(block, self.blocks[:at]),
            "after": self.side(block, self.blocks[:at:-1]),
            "inner_group": self.profile(inner),
            "middle_group": self.profile(middle),
            "outer_group": self.profile(self.group_around(middle)),
            "branch": self.profile(branch),
            "page": page,
            "fork_children": len(self.children(fork)),
            "side_of_core": 0 if fork is core else 1 if after_core else -1,
            "titled_mass_share": self.profile(titled)["mass_share"] if self.titles(self.page) else -1,
            "titled_word_share": self.profile(titled)["words"] / max(1, page["words"]),
            "core_words_per_block": self.profile(core)["words_per_block"],
            "page_mass": self.total,
            **self.kinship(block),
        }
