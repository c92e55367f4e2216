"""What a tag or a text closes, and which elements it implies.

These are the rules of https://html.spec.whatwg.org/multipage/parsing.html#tree-construction, as far as they only add to
the end of the tree. The innermost open element stands in for the standard's modes for tables.
"""

from lshdedup.html.direct cimport kinds
from lshdedup.html.direct.kinds cimport Kind
from lshdedup.html.direct.names cimport Name, kind_of, name_of
from lshdedup.html.direct.writer cimport (
    AFTER_BODY, AFTER_HEAD, BEFORE_HEAD, BEFORE_HTML, IN_BODY, IN_HEAD, MISSING, OLD, Phase, Writer, close,
    give_up, imply, innermost, pop, top_kind,
)


cdef inline void advance(Writer* writer, Phase phase) noexcept nogil:
    """Go on to a phase no later than IN_BODY, and write the tags that the page leaves out on the way."""
    while writer.phase < phase:
        if writer.phase == BEFORE_HTML:
            imply(writer, "html")
        elif writer.phase == BEFORE_HEAD:
            imply(writer, "head")
        elif writer.phase == IN_HEAD:
            pop(writer)
        else:
            imply(writer, "body")
        writer.phase = <Phase>(writer.phase + 1)
    writer.phase = min(writer.phase, IN_BODY)


cdef inline Kind start_element(Writer* writer, Name name) noexcept nogil:
    """Make the place for an element. Returns its kind there."""
    cdef Kind kind = kind_of(writer.names, name), around = top_kind(writer)
    if around & kinds.IN_SVG:
        if around & kinds.HOLDS_HTML or (kind and not kind & kinds.FITS_SVG):
            return give_up(writer, "HTML in SVG")
        return kinds.IN_SVG | (kind & kinds.HOLDS_HTML)
    if kind & kinds.UNSUPPORTED:
        return give_up(writer, "an element with rules of its own")
    if around & kinds.IN_CHOICES:
        if not kind & kinds.CHOICE:
            return give_up(writer, "more than options in a select")
        close(writer, innermost(writer, name_of("option"), 0, kinds.IS_SELECT))
        close(writer, innermost(writer, name, 0, kinds.IS_SELECT))
        return kind | kinds.IN_CHOICES
    if around & kinds.HOLDS_NO_TEXT and not kind & kinds.TABLE_PART:
        if around & kinds.IS_COLUMNS or (name != name_of("script") and name != name_of("style")):
            return give_up(writer, "an element between cells")
    elif kind & kinds.ROOT:
        return start_root(writer, name, kind)
    elif writer.phase != IN_BODY:
        if kind & kinds.FOR_HEAD and writer.phase == AFTER_HEAD and name != name_of("noscript"):
            return give_up(writer, "metadata after the head")
        advance(writer, IN_HEAD if kind & kinds.FOR_HEAD and writer.phase <= IN_HEAD else IN_BODY)
    if kind & kinds.TABLE_PART:
        return start_table_part(writer, name, kind)
    return start_in_body(writer, name, kind)


cdef inline Kind start_root(Writer* writer, Name name, Kind kind) noexcept nogil:
    cdef Phase phase = AFTER_HEAD
    if name != name_of("body"):
        phase = BEFORE_HTML if name == name_of("html") else BEFORE_HEAD
    if writer.phase > phase:
        return give_up(writer, "a second html, head or body")
    advance(writer, phase)
    writer.phase = <Phase>(phase + 1)
    return kind


cdef inline Kind start_in_body(Writer* writer, Name name, Kind kind) noexcept nogil:
    if name == name_of("form"):
        if writer.in_form:
            return kinds.IGNORED
        writer.in_form = True
    if kind & (kinds.ITEM | kinds.DEFINITION):
        close(writer, innermost(writer, name, kind & kinds.DEFINITION, kinds.STOPS_ITEM))
    if kind & kinds.CLOSES_P or (kind & kinds.IS_TABLE and writer.doctype != MISSING):
        paragraph = innermost(writer, 0, kinds.IS_P, kinds.SCOPE | kinds.IS_BUTTON)
        if paragraph and kind & kinds.IS_TABLE and writer.doctype == OLD:
            return give_up(writer, "a table in a paragraph, which some old doctypes allow")
        close(writer, paragraph)
        if kind & top_kind(writer) & kinds.HEADING:
            pop(writer)
    elif name == name_of("a") or name == name_of("nobr"):
        end_formatting(writer, name)
    elif kind & kinds.IS_BUTTON:
        close(writer, innermost(writer, name, 0, kinds.SCOPE))
    elif kind & (kinds.CHOICE | kinds.RUBY_PART) and top_kind(writer) & kinds.OPTIONAL_END:
        return give_up(writer, "an option or a part of a ruby that is not closed")
    if name == name_of("svg"):
        return kinds.IN_SVG
    return kind | kinds.IN_CHOICES if kind & kinds.IS_SELECT else kind


cdef inline Kind start_table_part(Writer* writer, Name name, Kind kind) noexcept nogil:
    cdef Kind parents = kinds.IS_TABLE
    if name == name_of("col"):
        parents |= kinds.IS_COLUMNS
    elif kind & kinds.IS_ROW:
        parents |= kinds.SECTION
    elif kind & kinds.CELL:
        parents |= kinds.SECTION | kinds.IS_ROW
    cdef Py_ssize_t parent = innermost(writer, 0, parents, 0)
    if not parent:
        return kinds.IGNORED
    close(writer, parent + 1)
    if top_kind(writer) & kinds.IS_TABLE and parents & kinds.IS_COLUMNS:
        imply(writer, "colgroup")
    if top_kind(writer) & kinds.IS_TABLE and parents & kinds.SECTION:
        imply(writer, "tbody")
    if top_kind(writer) & kinds.SECTION and kind & kinds.CELL:
        imply(writer, "tr")
    return kind


cdef inline void end_element(Writer* writer, Name name) noexcept nogil:
    cdef Kind around = top_kind(writer)
    if writer.open[writer.depth].name == name and not around & kinds.ROOT and name != name_of("form"):
        writer.phase = min(writer.phase, IN_BODY)
        pop(writer)
        return
    cdef Kind kind = kind_of(writer.names, name)
    cdef bint ends_table_part = kind & kinds.TABLE_PART and not around & kinds.IS_COLUMNS
    if around & kinds.IN_SVG or (around & kinds.IN_CHOICES and not kind & (kinds.CHOICE | kinds.IS_SELECT)):
        give_up(writer, "an end tag out of turn in SVG or in a select")
    elif around & kinds.HOLDS_NO_TEXT and not kind & kinds.IS_TABLE and not ends_table_part:
        give_up(writer, "an end tag between cells")
    elif writer.phase >= IN_BODY:
        end_in_body(writer, name, kind)
    elif name == name_of("head") and writer.phase == IN_HEAD:
        advance(writer, AFTER_HEAD)
    else:
        give_up(writer, "an end tag before the body")


cdef inline void end_in_body(Writer* writer, Name name, Kind kind) noexcept nogil:
    writer.phase = IN_BODY
    if name == name_of("body") or name == name_of("html"):
        if innermost(writer, name_of("body"), 0, kinds.SCOPE):
            writer.phase = AFTER_BODY
    elif name == name_of("form"):
        end_form(writer)
    elif kind & (kinds.TABLE_PART | kinds.IS_TABLE):
        close(writer, innermost(writer, name, 0, kinds.IS_TABLE))
    elif kind & kinds.FORMATTING:
        end_formatting(writer, name)
    elif name == name_of("br"):
        give_up(writer, "the end tag of a line break")
    elif kind & kinds.IS_P:
        if not innermost(writer, name, 0, kinds.SCOPE | kinds.IS_BUTTON):
            imply(writer, "p")
        close(writer, innermost(writer, name, 0, 0))
    elif kind & kinds.ITEM:
        close(writer, innermost(writer, name, 0, kinds.SCOPE | kinds.LIST))
    elif kind & kinds.BLOCK:
        close(writer, innermost(writer, name, kind & kinds.HEADING, kinds.SCOPE))
    else:
        close(writer, innermost(writer, name, 0, kinds.SPECIAL))


cdef inline void end_formatting(Writer* writer, Name name) noexcept nogil:
    cdef Py_ssize_t depth = innermost(writer, name, 0, 0)
    if depth and innermost(writer, 0, kinds.SPECIAL, 0) > depth:
        give_up(writer, "formatting that ends inside a block")
    close(writer, depth)


cdef inline void end_form(Writer* writer) noexcept nogil:
    cdef Py_ssize_t depth = innermost(writer, name_of("form"), 0, 0)
    writer.in_form = False
    while 0 < depth <= writer.depth:
        if depth < writer.depth and not top_kind(writer) & kinds.OPTIONAL_END:
            give_up(writer, "a form that ends inside another element")
        pop(writer)
