"""The slow, obvious twin of markup.py and blocks.py. It walks the parser's tree, and shares only their word lists."""

import re
from collections import Counter
from dataclasses import dataclass, field

from lshdedup.html import vocabulary as v
from lshdedup.html.browser import as_html
from lshdedup.html.parsing import build_tree
from lshdedup.html.vocabulary import IGNORED, NOT_CHOSEN
from tests.html.slow_lines import SPACES, plan_lines, written
from training import unicode_table as table

BLANK = "".join(map(chr, range(33)))
VERBATIM = ("code", "kbd", "samp", "tt", "math")
MEANINGS = Counter()
for _seed, _entries in v.WORD_LISTS.items():
    for _meaning, _words in _entries:
        for _word in _words.split():
            MEANINGS[_seed, _word] |= _meaning


@dataclass(eq=False)
class Element:
    parent: "Element | None" = None
    tag: str = ""
    traits: int = 0
    says: int = 0
    names: list = field(default_factory=list)
    chosen: int = NOT_CHOSEN
    attributes: dict = field(default_factory=dict)
    children: list = field(default_factory=list)  # elements and strings
    elders: list = field(default_factory=list)  # the two children of its parent before it
    gap: bool = False  # it stands in a row that is one line, and would otherwise have ended a block
    bars: int = 0  # before a cell
    marks: tuple = ("", "")  # around a superscript or a subscript

    def lineage(self):
        """This element, and then each one around it."""
        return [self, *self.parent.lineage()] if self.parent else [self]

    def within(self, traits):
        return any(element.traits & traits for element in self.lineage())


@dataclass(eq=False)
class Block:
    element: Element
    text: str = ""  # a NUL stands for a <br>
    words: int = 0
    linked: int = 0
    strong: int = 0

    def count(self, characters):
        return sum(character in characters for character in self.text)

    stops = property(lambda self: self.count(".!?。！？।؟۔"))
    digits = property(lambda self: self.count("0123456789"))


def hash_of(seed, word):
    hashed = seed * 0x9E3779B1 % 2**32
    for byte in word:
        hashed = (hashed ^ (byte | 32)) * 0x01000193 % 2**32
    return hashed


def weight_row(hashed):
    return (hashed ^ hashed >> 16) % 2**16


def count_words(text):
    letters = {table.LETTER: "a", table.UNSPACED: " a ", table.SEPARATOR: " ", table.IGNORED: ""}
    return len("".join(letters[table.class_of(ord(character))] for character in text).split())


def words_of(name):
    return [word.lower() for word in re.findall("[A-Z]+[a-z]*|[a-z]+", name)]


def suggestion_of(name):
    """What one class or id, such as `site-footer`, suggests."""
    meanings = [MEANINGS[v.NAME_SEED, word] for word in words_of(name)]
    says = 0
    for meaning in meanings:
        says |= meaning
    if not meanings or says & v.SAYS_STATE:
        return 0
    certain = 0
    says &= ~v.SAYS_BOARD if says & v.SAYS_SUBJECT else says
    if len(meanings) <= v.ADVERT_NAME_WORDS and says & v.SAYS_SLOT:
        certain |= says & v.SAYS_ADVERT
    if len(meanings) <= v.CERTAIN_NAME_WORDS and not meanings[-1] & v.SAYS_LOOSELY:
        certain |= meanings[-1] % 2**v.CERTAIN
    return says & ~(v.SAYS_SLOT | v.SAYS_SUBJECT) | certain << v.CERTAIN


def first_word(value):
    return value.lower().split(" ")[0]


def attributes_of(element):
    return [(MEANINGS[v.ATTRIBUTE_SEED, name], value) for name, value in element.attributes.items()]


def read_element(node, chosen):
    element = Element(None, node.tag.lower(), MEANINGS[v.TAG_SEED, node.tag.lower()])
    element.attributes = {name: value or "" for name, value in node.attributes.items()}
    element.chosen = chosen.get(node.mem_id, NOT_CHOSEN)
    element.children = [
        child.text_content if child.is_text_node else read_element(child, chosen)
        for child in node.iter(include_text=True)
        if child.is_element_node or child.is_text_node
    ]
    for place, child in enumerate(element.children):
        if not isinstance(child, str):
            child.elders = element.children[:place][-2:]
    inline = element.traits & v.INLINE
    names = [] if inline else [(v.TAG_SEED, element.tag)]
    for attribute, value in attributes_of(element):
        if attribute in (v.CLASS, v.ID, v.ITEMPROP, v.HINT) and not inline and not element.traits & v.ROOT:
            names += [(v.NAME_SEED, word) for word in words_of(value)]
            if attribute != v.HINT:
                element.traits |= v.NAMED
                if not (attribute == v.ID and element.traits & v.HEADING):
                    for name in value.split():
                        element.says |= suggestion_of(name)
        elif attribute == v.ROLE and not inline:
            element.traits |= MEANINGS[v.ROLE_SEED, first_word(value)] | v.NAMED
            names.append((v.ROLE_SEED, first_word(value)))
        elif attribute == v.HIDES or (attribute == v.STYLE and re.search(r"(?<![\w-])display: *none", value.lower())):
            element.traits |= v.HIDDEN
        elif attribute == v.OPEN:
            element.traits &= ~v.HIDDEN
    shows_text = MEANINGS[v.TYPE_SEED, first_word(element.attributes.get("type", "").split(";")[0])] != v.NO_TEXT
    if element.tag == "input" and shows_text and element.attributes.get("value"):
        element.traits = element.traits & ~(v.INLINE | v.VOID) | v.CONTROL
        element.children, names = [element.attributes["value"]], [(v.TAG_SEED, "input")]
    element.names = [weight_row(hash_of(seed, word.encode())) for seed, word in names[: v.MOST_NAMES]]
    return element


def bytes_of_text(node):
    if isinstance(node, str):
        return sum(byte > 32 for byte in written(node).encode())
    return 0 if node.traits & (v.UNSEEN | v.RAW) else sum(map(bytes_of_text, node.children))


def is_panel(element):
    """Of the signs of a panel, the soups have only a heading before it."""
    before = [node for node in element.elders if not isinstance(node, str)][-1:]
    is_menu = element.traits & (v.INLINE | v.NAV | v.ASIDE | v.CELL) or element.says & (v.SAYS_NAV | v.SAYS_ASIDE)
    return not is_menu and before and before[0].traits & v.HEADING


def is_struck(element):
    return element.tag in ("del", "s", "strike") or "line-through" in element.attributes.get("style", "")


def names_a_forum(element, text):
    given = element.attributes
    names = f"{given.get('class', '')} {given.get('id', '')}".split() if element.traits & v.ROOT else []
    schema = given.get("itemtype", "") + (text if given.get("type") == "application/ld+json" else "")
    return any(suggestion_of(name) & v.SAYS_BOARD for name in names) or re.search("(?i)ForumPosting|QAPage", schema)


def has_script(element):
    return not isinstance(element, str) and (element.tag == "script" or any(map(has_script, element.children)))


class Scan:
    """A page's elements, blocks and notes. `targets` maps a selector to a region's number, or to IGNORED."""

    def __init__(self, html, targets=None):
        tree = build_tree(as_html(html.encode("utf-8", "ignore"), None))
        chosen = {node.mem_id: target for css, target in (targets or {}).items() for node in tree.css(css)}
        root = read_element(tree.root, chosen)
        self.elements, self.blocks, self.notes = [Element()], [], []
        self.elements[0].says |= v.SAYS_SCRIPTED if has_script(root) else 0
        self.take_notes(root)
        plan_lines(root)
        self.block = Block(self.elements[0])
        self.striking = self.just_struck = False
        self.verbatim = self.gaps = 0  # `gaps` joins the traits of those since the last text
        self.tags, self.last_text = [], ""  # the visible tags since the last text, as `a` and `/a`
        self.visit(root)

    @property
    def in_pre(self):
        return self.block.element.within(v.PRE)

    def visit(self, element, around=0, struck=False):
        """`around` joins the traits of all that is around the element, inline or not."""
        if isinstance(element, str):
            return self.add_text(element, around, struck)
        parent, traits, chosen = self.block.element, element.traits, element.chosen
        flows = traits & v.INLINE and not (traits & v.BREAK or element.gap) and chosen in (NOT_CHOSEN, IGNORED)
        if not flows:
            self.end_strike()
        hidden = traits & v.HIDDEN and not (around & v.HIDDEN or traits & (v.ROOT | v.MAIN_LANDMARK))
        hidden = hidden and chosen == NOT_CHOSEN and bytes_of_text(element) < v.LONG_HIDDEN
        hidden = hidden and not is_panel(element)
        if hidden or traits & v.UNSEEN or chosen == IGNORED:
            if not traits & (v.INLINE | v.HIDDEN):
                self.start_block(parent)
            return

        if self.in_pre:
            self.write("\n" if traits & v.BREAK else "")
        elif traits & (v.BREAK | v.MEDIA) and self.block.text and not self.block.text.endswith("\0"):
            self.block.text = self.block.text.removesuffix(" ")
            self.write("\0" if traits & v.BREAK else " ")
        if element.gap:
            self.add_gap(element)
            self.write("| " * element.bars)
        self.write(element.marks[0])
        self.tags.append(element.tag)
        self.verbatim += element.tag in VERBATIM

        ends_block = not traits & v.INLINE or chosen != NOT_CHOSEN
        if ends_block and not traits & v.VOID:
            element.parent, element.chosen = parent, parent.chosen if chosen == NOT_CHOSEN else chosen
            self.elements.append(element)
            self.start_block(element)
        for child in element.children:
            self.visit(child, around | traits, struck or is_struck(element))
        if not flows or not struck:
            self.end_strike()
        self.close_with(element.marks[1])
        self.tags += [] if traits & v.VOID else [f"/{element.tag}"]
        self.verbatim -= element.tag in VERBATIM
        if element.gap:
            self.add_gap(element)
        if ends_block:
            self.start_block(parent)

    def write(self, text):
        self.block.text += text
        self.just_struck &= not text

    def add_space(self):
        self.write(" " if self.block.text[-1:] > " " else "")

    def add_gap(self, element):
        self.add_space()
        self.gaps |= element.traits | v.BREAK

    def part_items(self, text):
        """A semicolon stands between the items of a cell, and between its lines if a new phrase starts."""
        if first := SPACES.sub("", text)[:1]:
            last = self.block.text.removesuffix(" ")[-1:]
            starts_anew = self.gaps & v.ITEM or (self.gaps and re.fullmatch("[a-z0-9][A-Z0-9]", last + first))
            if starts_anew and not self.gaps & v.CELL and last not in "\0.,;:!?":
                self.close_with(";")
            self.gaps = 0

    def close_with(self, mark):
        text = self.block.text
        self.block.text = text[:-1] + mark + " " if text.endswith(" ") else text + mark
        self.just_struck &= not mark

    def end_strike(self):
        if self.striking:
            self.close_with("~~")
            self.striking, self.just_struck = False, self.block.text.endswith("~")

    def add_text(self, text, around, struck):
        block = self.block
        self.part_items(text)
        if struck and not self.striking:
            if SPACES.sub("", text):
                if not self.in_pre:
                    text = SPACES.sub(" ", text).lstrip(" ")
                    if not block.text.endswith("("):
                        self.add_space()
                self.write("~~")
                self.striking = True
        elif (self.just_struck and not self.in_pre and text[0] not in ".,;:!?)") or self.at_seam(text):
            self.add_space()
        self.tags, self.last_text = [], text
        if self.in_pre:
            self.write(text if around & v.RAW else text.replace("\xa0", " "))
        else:
            text = SPACES.sub(" ", text)
            self.write(text.lstrip(" ") if block.text[-1:] in ("", " ", "\0") else text)
        added = count_words(block.text) - block.words
        block.words += added
        block.linked += added if around & v.LINK else 0
        block.strong += added if around & v.STRONG else 0

    def at_seam(self, text):
        tags = " ".join(tag for tag in self.tags if tag.lstrip("/") not in ("b", "strong", "i", "em"))
        if self.in_pre or self.verbatim or re.search(r"\bsu[bp]\b", tags) or not re.search(r"/.* \w", tags):
            return False
        return len(self.last_text + text) > 2 and re.fullmatch("[a-z0-9][A-Z0-9]", self.block.text[-1:] + text[0])

    def start_block(self, element):
        block, self.block, self.just_struck = self.block, Block(element), False
        if block.text.strip(BLANK):
            block.text = block.text if block.element.within(v.PRE) else block.text.rstrip(BLANK)
            self.blocks.append(block)

    def take_notes(self, element, foreign=False):
        if isinstance(element, str) or element.chosen == IGNORED:
            return
        traits, attributes = element.traits, attributes_of(element)
        text = "".join(child for child in element.children if isinstance(child, str))
        self.elements[0].says |= v.SAYS_BOARD if names_a_forum(element, text) else 0
        if traits & v.TITLE and not foreign and text:
            self.notes.append((v.IS_TITLE, text))
        kind = MEANINGS[v.KIND_SEED, first_word(dict(attributes).get(v.KIND, ""))]
        if traits & v.METADATA and kind and not foreign:
            self.notes.append((kind, dict(attributes).get(v.VALUE) or dict(attributes).get(v.HREF, "")))
        if element.tag == "base" and v.HREF in dict(attributes) and not foreign:
            self.notes.append((v.IS_BASE, dict(attributes)[v.HREF]))
        for child in element.children:
            self.take_notes(child, foreign or traits & v.FOREIGN)
