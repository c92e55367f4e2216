"""What a tag or a text closes, and which elements it implies.

These are the rules of https://html.spec.whatwg.org/multipage/parsing.html#tree-construction, as far as they only add to
the end of the tree. The innermost open element stands in for the standard's modes for tables.
"""

from lshdedup.compiled import inlined, kernel
from lshdedup.html.direct import names as n
from lshdedup.html.direct.writer import NeedsTree, Writer, close, imply, innermost, pop, spelled, top_kind, top_name
from lshdedup.html.vocabulary import Bytes

BEFORE_HTML, BEFORE_HEAD, IN_HEAD, AFTER_HEAD, IN_BODY, AFTER_BODY, AFTER_HTML = range(7)  # a writer's phases
NOT_YET, MISSING, MODERN, OLD = range(4)  # its doctype
IGNORED = -1  # in place of an element's kind
_HTML, _HEAD, _BODY, _P = map(spelled, ("html", "head", "body", "p"))
_TBODY, _TR, _COLGROUP = map(spelled, ("tbody", "tr", "colgroup"))
_BUTTON_SCOPE = n.SCOPE | n.IS_BUTTON


@kernel
def advance(writer: Writer, out: Bytes, tags: n.Names, phase: int) -> None:
    """Go on to a phase no later than IN_BODY, and write the tags that the page leaves out on the way."""
    while writer.phase < phase:
        if writer.phase == IN_HEAD:
            pop(writer, out)
        else:
            imply(
                writer, out, tags, _HTML if writer.phase == BEFORE_HTML else _BODY if writer.phase > IN_HEAD else _HEAD
            )
        writer.phase += 1
    writer.phase = min(writer.phase, IN_BODY)


@inlined
def start_element(writer: Writer, out: Bytes, tags: n.Names, name: int, kind: int) -> int:
    """Make the place for an element. Returns its kind there, or IGNORED."""
    around = top_kind(writer)
    if around & n.IN_SVG:
        if around & n.HOLDS_HTML or (kind and not kind & n.FITS_SVG):
            raise NeedsTree("HTML in SVG")
        return n.IN_SVG | kind & n.HOLDS_HTML
    if kind & n.UNSUPPORTED:
        raise NeedsTree("an element with rules of its own")
    if around & n.IN_CHOICES:
        if not kind & n.CHOICE:
            raise NeedsTree("more than options in a select")
        close(writer, out, innermost(writer, n.OPTION, 0, n.IS_SELECT))
        close(writer, out, innermost(writer, name, 0, n.IS_SELECT))
        return kind | n.IN_CHOICES
    if around & n.HOLDS_NO_TEXT and not kind & n.TABLE_PART:
        if around & n.IS_COLUMNS or (name != n.SCRIPT and name != n.STYLE):
            raise NeedsTree("an element between cells")
    elif kind & n.ROOT:
        return _start_root(writer, out, tags, name, kind)
    elif writer.phase != IN_BODY:
        if kind & n.FOR_HEAD and writer.phase == AFTER_HEAD and name != n.NOSCRIPT:
            raise NeedsTree("metadata after the head")
        advance(writer, out, tags, IN_HEAD if kind & n.FOR_HEAD and writer.phase <= IN_HEAD else IN_BODY)
    if kind & n.TABLE_PART:
        return _start_table_part(writer, out, tags, name, kind)
    return _start_in_body(writer, out, name, kind)


@kernel
def _start_root(writer: Writer, out: Bytes, tags: n.Names, name: int, kind: int) -> int:
    phase = BEFORE_HTML if name == n.HTML else BEFORE_HEAD if name == n.HEAD else AFTER_HEAD
    if writer.phase > phase:
        raise NeedsTree("a second html, head or body")
    advance(writer, out, tags, phase)
    writer.phase += 1
    return kind


@inlined
def _start_in_body(writer: Writer, out: Bytes, name: int, kind: int) -> int:
    if name == n.FORM:
        if writer.in_form:
            return IGNORED
        writer.in_form = True
    if kind & (n.ITEM | n.DEFINITION):
        close(writer, out, innermost(writer, name, kind & n.DEFINITION, n.STOPS_ITEM))
    if kind & n.CLOSES_P or (kind & n.IS_TABLE and writer.doctype != MISSING):
        paragraph = innermost(writer, 0, n.IS_P, _BUTTON_SCOPE)
        if paragraph and kind & n.IS_TABLE and writer.doctype == OLD:
            raise NeedsTree("a table in a paragraph, which some old doctypes allow")
        close(writer, out, paragraph)
        if kind & top_kind(writer) & n.HEADING:
            pop(writer, out)
    elif name == n.A or name == n.NOBR:
        _end_formatting(writer, out, name)
    elif kind & n.IS_BUTTON:
        close(writer, out, innermost(writer, name, 0, n.SCOPE))
    elif kind & (n.CHOICE | n.RUBY_PART) and top_kind(writer) & n.OPTIONAL_END:
        raise NeedsTree("an option or a part of a ruby that is not closed")
    return n.IN_SVG if name == n.SVG else kind | n.IN_CHOICES if kind & n.IS_SELECT else kind


@kernel
def _start_table_part(writer: Writer, out: Bytes, tags: n.Names, name: int, kind: int) -> int:
    parents = n.IS_TABLE | (n.IS_COLUMNS if name == n.COL else 0)
    parents |= (n.SECTION if kind & (n.CELL | n.IS_ROW) else 0) | (n.IS_ROW if kind & n.CELL else 0)
    parent = innermost(writer, 0, parents, 0)
    if not parent:
        return IGNORED
    close(writer, out, parent + 1)
    if top_kind(writer) & n.IS_TABLE and parents != n.IS_TABLE:
        imply(writer, out, tags, _COLGROUP if name == n.COL else _TBODY)
    if top_kind(writer) & n.SECTION and kind & n.CELL:
        imply(writer, out, tags, _TR)
    return kind


@inlined
def end_element(writer: Writer, out: Bytes, tags: n.Names, name: int) -> None:
    if top_name(writer) == name and not top_kind(writer) & n.ROOT and name != n.FORM:
        writer.phase = min(writer.phase, IN_BODY)
        pop(writer, out)
    else:
        _end_out_of_turn(writer, out, tags, name)


@kernel
def _end_out_of_turn(writer: Writer, out: Bytes, tags: n.Names, name: int) -> None:
    kind, around = n.look_up(tags, name), top_kind(writer)
    if around & n.IN_SVG or (around & n.IN_CHOICES and not kind & (n.CHOICE | n.IS_SELECT)):
        raise NeedsTree("an end tag out of turn in SVG or in a select")
    if around & n.HOLDS_NO_TEXT and not kind & n.IS_TABLE and (around & n.IS_COLUMNS or not kind & n.TABLE_PART):
        raise NeedsTree("an end tag between cells")
    if writer.phase < IN_BODY:
        if name != n.HEAD or writer.phase != IN_HEAD:
            raise NeedsTree("an end tag before the body")
        advance(writer, out, tags, AFTER_HEAD)
        return

    writer.phase = IN_BODY
    if name == n.BODY or name == n.HTML:
        if innermost(writer, n.BODY, 0, n.SCOPE):
            writer.phase = AFTER_BODY if name == n.BODY else AFTER_HTML
    elif name == n.FORM:
        _end_form(writer, out)
    elif kind & (n.TABLE_PART | n.IS_TABLE):
        close(writer, out, innermost(writer, name, 0, n.IS_TABLE))
    elif kind & n.FORMATTING:
        _end_formatting(writer, out, name)
    elif name == n.BR:
        raise NeedsTree("the end tag of a line break")
    else:
        barriers = _BUTTON_SCOPE if kind & n.IS_P else n.SCOPE | n.LIST if kind & n.ITEM else n.SCOPE
        row = innermost(writer, name, kind & n.HEADING, barriers if kind & n.BLOCK else n.SPECIAL)
        if not row and kind & n.IS_P:
            imply(writer, out, tags, _P)
            row = writer.top
        close(writer, out, row)


@kernel
def _end_formatting(writer: Writer, out: Bytes, name: int) -> None:
    row = innermost(writer, name, 0, 0)
    if row and innermost(writer, 0, n.SPECIAL, 0) > row:
        raise NeedsTree("formatting that ends inside a block")
    close(writer, out, row)


@kernel
def _end_form(writer: Writer, out: Bytes) -> None:
    writer.in_form = False
    row = innermost(writer, n.FORM, 0, 0)
    while 0 < row <= writer.top:
        if row < writer.top and not top_kind(writer) & n.OPTIONAL_END:
            raise NeedsTree("a form that ends inside another element")
        pop(writer, out)
