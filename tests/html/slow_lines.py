"""The slow, obvious twin of lines.pxd. It changes the elements of slow_scanner.py in place."""

import re
from html import escape

from lshdedup.html import vocabulary as v
from lshdedup.html.vocabulary import IGNORED, NOT_CHOSEN

CELL_BYTES, CELL_BREAKS, HEADED_CELL_BYTES = 600, 2, 4000
SPACES = re.compile("[\t\n\v\f\r \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]+")
NOT_IN_A_ROW = v.HEADER | v.NAV | v.MAIN_LANDMARK | v.ASIDE | v.FOOTER | v.ARTICLE | v.H1 | v.PRE


def written(text):
    """Text as it stands in the markup."""
    return escape(text, quote=False).replace("\xa0", "&nbsp;")


def inside(element, closed=0):
    """Each text within it, and each element as it opens and as it closes. Those with a `closed` trait seem empty."""
    for child in element.children:
        yield child
        if not isinstance(child, str):
            yield from () if child.traits & closed else inside(child, closed)
            yield child


def elements_in(element):
    return [*dict.fromkeys(node for node in inside(element) if not isinstance(node, str))]


def text_of(element):
    return "".join(node for node in inside(element, v.UNSEEN) if isinstance(node, str))


def breaks_line(element):
    return not element.traits & v.INLINE or element.traits & v.BREAK


def plan_lines(root):
    for element in elements_in(root):
        if element.tag == "table":
            table = Table()
        elif element.tag == "tr":
            table.add(element)
        elif element.tag == "select":
            options = [option for option in elements_in(element) if option.tag == "option"]
            shown = [*options[:1], *(option for option in options if "selected" in option.attributes)][-1:]
            for option in options:
                option.traits |= 0 if option in shown else v.UNSEEN
        elif element.tag == "a" and "#" in element.attributes.get("href", "") and text_of(element) in ("¶", "#"):
            element.traits |= v.UNSEEN
        for place, child in enumerate(element.children):
            if not isinstance(child, str) and child.tag in ("sup", "sub"):
                mark_script(element.children[place - 1], child, element.children[place + 1])


def mark_script(before, element, after):
    """For a superscript or a subscript that has a neighbour on each side."""
    after = after if isinstance(after, str) else " " if breaks_line(after) else text_of(after)
    text, sign = text_of(element), "^" if element.tag == "sup" else "_"
    is_ordinal = isinstance(before, str) and before[-1].isdigit() and text in ("st", "nd", "th")
    if not re.search(r"\w", text) or text.startswith("[") or is_ordinal:
        return
    if sign == "_" and text.isdigit():
        element.children = [text.translate(str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"))]
    elif re.fullmatch(r"[-+]?\w+", text) and not after[:1].isalnum():
        element.marks = sign, ""
    else:
        element.marks = sign + "(", ")"


class Table:
    def __init__(self):
        self.headed = self.has_lines = False
        self.line = 0
        self.taken = set()  # the lines and columns that cells span

    def add(self, row):
        self.line += 1
        if self.filled_cells(row) > (0 if self.headed or self.has_lines else 1):
            self.has_lines = True
            self.join(row)

    def filled_cells(self, row):
        filled, laid_out, cell = 0, False, []  # a cell is its lines' sizes
        for node in inside(row, v.UNSEEN):
            if isinstance(node, str):
                blanks = SPACES.match(node)
                size = len(written(node[blanks.end() if blanks else 0 :]).encode())
                filled += size > 0 and not any(cell)
                cell[-1:] = [sum(cell[-1:]) + size]
                laid_out |= sum(cell) > CELL_BYTES or sum(map(bool, cell)) > CELL_BREAKS + 1
                if sum(cell) > HEADED_CELL_BYTES:
                    return 0
            elif node.traits & NOT_IN_A_ROW or node.tag in ("table", "tr") or node.chosen not in (NOT_CHOSEN, IGNORED):
                return 0
            else:
                if node.traits & v.CELL:
                    cell, self.headed = [], self.headed or node.tag == "th"
                    laid_out |= bool(node.says & (v.SAYS_NAV | v.SAYS_ASIDE | v.SAYS_CONTENT))
                laid_out |= bool(node.traits & (v.HEADING | v.ITEM))
                cell += [0] if breaks_line(node) else []
        return filled if self.headed or not laid_out else 0

    def join(self, row):
        row.traits |= v.CELL
        column = bars = 0
        for element in elements_in(row):
            if breaks_line(element):
                element.traits, element.gap = element.traits & ~v.BREAK | v.INLINE, True
            if element.traits & v.CELL and not element.traits & v.HIDDEN:
                while (self.line, column) in self.taken:
                    column += 1
                if element.chosen != IGNORED:
                    element.bars, bars = column - bars, column
                high, wide = (int(element.attributes.get(name, 1)) for name in ("rowspan", "colspan"))
                self.taken |= {(self.line + down, column + right) for down in range(high) for right in range(wide)}
                column += wide
