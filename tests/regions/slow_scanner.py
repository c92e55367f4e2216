"""The slow, obvious twin of markup.py and blocks.py. It walks the parser's tree, and shares only their word lists."""

import re
from collections import Counter
from dataclasses import dataclass, field
from html import escape

from selectolax.lexbor import LexborHTMLParser

from lshdedup.regions import thresholds as t
from lshdedup.regions import vocabulary as v
from lshdedup.regions.markup import IGNORED, NOT_CHOSEN
from lshdedup.tokens import table

SPACES = re.compile("[\t\n\v\f\r \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]+")
BLANK = "".join(map(chr, range(33)))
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
    images: int = 0
    players: int = 0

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
    commas = property(lambda self: self.count(",;、，،"))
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
    if len(meanings) <= t.ADVERT_NAME_WORDS and says & v.SAYS_SLOT:
        certain |= says & v.SAYS_ADVERT
    if len(meanings) <= t.CERTAIN_NAME_WORDS and not meanings[-1] & v.SAYS_LOOSELY:
        certain |= meanings[-1] & ~v.SAYS_SLOT
    return says & ~v.SAYS_SLOT | certain << v.CERTAIN


def traits_of(node):
    return MEANINGS[v.TAG_SEED, node.tag.lower()]


def attributes_of(node):
    return [(MEANINGS[v.ATTRIBUTE_SEED, name], value or "") for name, value in node.attributes.items()]


def first_word(value):
    return value.lower().split(" ")[0]


def read_element(node, parent):
    element = Element(parent, node.tag.lower(), traits_of(node))
    inline = element.traits & v.INLINE
    names = [] if inline else [(v.TAG_SEED, element.tag)]
    for attribute, value in attributes_of(node):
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
        elif attribute == v.HIDES or (attribute == v.STYLE and re.search("display: *none", value.lower())):
            element.traits |= v.HIDDEN
        elif attribute == v.OPEN:
            element.traits &= ~v.HIDDEN
    element.names = [weight_row(hash_of(seed, word.encode())) for seed, word in names[: t.MOST_NAMES]]
    return element


def children_of(node):
    return [child for child in node.iter(include_text=True) if child.is_element_node or child.is_text_node]


def written(text):
    """Text as it stands in the markup."""
    return escape(text, quote=False).replace("\xa0", "&nbsp;")


def bytes_of_text(node):
    if node.is_text_node:
        return sum(byte > 32 for byte in written(node.text_content).encode())
    return 0 if traits_of(node) & (v.UNSEEN | v.RAW) else sum(map(bytes_of_text, children_of(node)))


class Scan:
    """A page's elements, blocks and notes. `targets` maps a selector to a region's number, or to IGNORED."""

    def __init__(self, html, targets=None):
        tree = LexborHTMLParser(html)
        self.chosen = {node.mem_id: target for css, target in (targets or {}).items() for node in tree.css(css)}
        self.elements, self.blocks, self.notes = [Element()], [], []
        self.block = Block(self.elements[0])
        self.visit(tree.root)
        self.take_notes(tree.root)

    def visit(self, node, around=0):
        """`around` joins the traits of all that is around the node, inline or not."""
        parent = self.block.element
        if node.is_text_node:
            return self.add_text(node.text_content, around)
        element, chosen = read_element(node, parent), self.chosen.get(node.mem_id, NOT_CHOSEN)
        traits = element.traits
        hidden = traits & v.HIDDEN and not (around & v.HIDDEN or traits & (v.ROOT | v.MAIN_LANDMARK))
        hidden = hidden and chosen == NOT_CHOSEN and bytes_of_text(node) < t.LONG_HIDDEN
        if hidden or traits & v.UNSEEN or chosen == IGNORED:
            parent.players += bool(traits & v.MEDIA and not traits & v.HIDDEN and chosen != IGNORED)
            if not traits & (v.INLINE | v.HIDDEN):
                self.start_block(parent)
            return

        if parent.within(v.PRE):
            self.block.text += "\n" if traits & v.BREAK else ""
        elif traits & (v.BREAK | v.MEDIA):
            parent.images += bool(traits & v.MEDIA)
            if self.block.text and not self.block.text.endswith("\0"):
                self.block.text = self.block.text.removesuffix(" ") + ("\0" if traits & v.BREAK else " ")

        ends_block = not traits & v.INLINE or chosen != NOT_CHOSEN
        if ends_block and not traits & v.VOID:
            element.chosen = parent.chosen if chosen == NOT_CHOSEN else chosen
            self.elements.append(element)
            self.start_block(element)
        for child in children_of(node):
            self.visit(child, around | traits)
        if ends_block:
            self.start_block(parent)

    def add_text(self, text, around):
        block = self.block
        if block.element.within(v.PRE):
            block.text += text if around & v.RAW else text.replace("\xa0", " ")
        else:
            text = SPACES.sub(" ", text)
            block.text += text.lstrip(" ") if block.text[-1:] in ("", " ", "\0") else text
        added = count_words(block.text) - block.words
        block.words += added
        block.linked += added if around & v.LINK else 0
        block.strong += added if around & v.STRONG else 0

    def start_block(self, element):
        block, self.block = self.block, Block(element)
        if block.text.strip(BLANK):
            block.text = block.text if block.element.within(v.PRE) else block.text.rstrip(BLANK)
            self.blocks.append(block)

    def take_notes(self, node, foreign=False):
        if node.is_text_node or self.chosen.get(node.mem_id) == IGNORED:
            return
        traits, attributes = traits_of(node), attributes_of(node)
        for attribute, value in attributes:
            is_source = attribute in (v.SOURCE, v.SOURCES, v.HREF) and traits & v.MEDIA
            if is_source or (attribute == v.STYLE and "url(" in value.lower()):
                self.notes.append((v.IS_IMAGE, value))
        if traits & v.TITLE and not foreign and node.text():
            self.notes.append((v.IS_TITLE, node.text()))
        kind = MEANINGS[v.KIND_SEED, first_word(dict(attributes).get(v.KIND, ""))]
        if traits & v.METADATA and kind and not foreign:
            self.notes.append((kind, dict(attributes).get(v.VALUE) or dict(attributes).get(v.HREF, "")))
        for child in children_of(node):
            self.take_notes(child, foreign or traits & v.FOREIGN)
