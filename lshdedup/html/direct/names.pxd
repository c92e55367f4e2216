"""The kind of each tag and the meaning of each entity, as hash tables."""

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport strlen

from lshdedup.html.direct cimport kinds

ctypedef uint64_t Name  # a name's hash, which is long enough to stand for it

cdef enum:
    TAG_SLOTS = 512
    ENTITY_SLOTS = 4096
    POINT_BITS = 21  # an entity means one code point, and above these bits perhaps a second

cdef struct Slot:
    Name name  # 0 in a free slot
    uint64_t meaning

cdef struct Names:
    Slot tags[TAG_SLOTS]
    Slot entities[ENTITY_SLOTS]
    uint8_t in_name[256]  # each byte in lower case, or 0 if it ends a tag's name


cdef inline Name extended(Name name, uint8_t byte) noexcept nogil:
    """One step of a name's hash, which starts at 0."""
    return (name + byte) * 0x2545F4914F6CDD1DULL


cdef inline Name name_of(const char* spelling) noexcept nogil:
    """For a literal, the compiler works this out."""
    cdef Name name = 0
    for at in range(strlen(spelling)):
        name = extended(name, spelling[at])
    return name


cdef inline size_t slot_of(const Slot* table, size_t slots, Name name) noexcept nogil:
    """The slot that holds a name, or the free one where it belongs."""
    cdef size_t slot = (name >> 40) % slots
    while table[slot].name != name and table[slot].name != 0:
        slot = (slot + 1) % slots
    return slot


cdef inline kinds.Kind kind_of(const Names* names, Name tag) noexcept nogil:
    """0 for a tag with no rules of its own."""
    return names.tags[slot_of(names.tags, TAG_SLOTS, tag)].meaning


cdef inline uint64_t points_of(const Names* names, Name entity) noexcept nogil:
    """0 if there is no such entity."""
    return names.entities[slot_of(names.entities, ENTITY_SLOTS, entity)].meaning


cdef inline void fill_names(Names* names, dict entities):
    """`names` is all zeros, and `entities` is the standard library's `html.entities.html5`."""
    for byte in range(256):
        names.in_name[byte] = 0 if <uint8_t>byte in b"\t\n\f />" else bytes([byte]).lower()[0]
    for entity, text in entities.items():
        enter(names.entities, ENTITY_SLOTS, entity.encode(), ord(text[0]) | ord(text[1:] or "\0") << POINT_BITS)
    fill_tags(names)


cdef inline void enter(Slot* table, size_t slots, bytes spelling, uint64_t meaning):
    cdef Name name = name_of(spelling)
    cdef Slot* slot = &table[slot_of(table, slots, name)]
    slot.name = name
    slot.meaning |= meaning


cdef inline void add_kind(Names* names, kinds.Kind kind, bytes tags):
    for tag in tags.split():
        stops_item = kind & kinds.SPECIAL and tag not in (b"address", b"div", b"p")
        enter(names.tags, TAG_SLOTS, tag, kind | (kinds.STOPS_ITEM if stops_item else 0))


cdef inline void fill_tags(Names* names):
    cdef kinds.Kind block = kinds.SPECIAL | kinds.CLOSES_P | kinds.BLOCK
    add_kind(names, block, b"address article aside blockquote center details dir div dl fieldset figcaption figure")
    add_kind(names, block, b"footer header hgroup listing main menu nav ol pre search section summary ul")
    add_kind(names, block, b"dd dt li p h1 h2 h3 h4 h5 h6")
    add_kind(names, kinds.CLOSES_P | kinds.BLOCK, b"dialog")
    add_kind(names, kinds.SPECIAL | kinds.CLOSES_P, b"form hr")
    add_kind(names, kinds.SPECIAL | kinds.BLOCK, b"button select")
    add_kind(names, kinds.SPECIAL | kinds.SCOPE | kinds.BLOCK | kinds.EMBEDS, b"applet marquee object")
    add_kind(names, kinds.SPECIAL | kinds.SCOPE, b"html table caption td th")
    add_kind(names, kinds.OPTIONAL_END, b"dd dt li optgroup option p rb rp rt rtc")
    add_kind(names, kinds.FORMATTING, b"a b big code em font i nobr s small strike strong tt u")
    add_kind(names, kinds.VOID, b"area base basefont bgsound br col embed frame hr img input keygen link meta param")
    add_kind(names, kinds.VOID, b"source track wbr")
    add_kind(names, kinds.RAW, b"iframe noembed noframes noscript script style")
    add_kind(names, kinds.TEXT_ONLY, b"textarea title")
    add_kind(names, kinds.FOR_HEAD, b"base basefont bgsound link meta noframes noscript script style title")
    add_kind(names, kinds.HEADING, b"h1 h2 h3 h4 h5 h6")
    add_kind(names, kinds.DEFINITION, b"dd dt")
    add_kind(names, kinds.ITEM, b"li")
    add_kind(names, kinds.LIST, b"ol ul")
    add_kind(names, kinds.RUBY_PART, b"rb rp rt rtc")
    add_kind(names, kinds.DROPS_NEWLINE, b"listing pre textarea")
    add_kind(names, kinds.SPECIAL | kinds.TABLE_PART, b"caption col colgroup tbody td tfoot th thead tr")
    add_kind(names, kinds.SECTION, b"tbody tfoot thead")
    add_kind(names, kinds.CELL, b"td th")
    add_kind(names, kinds.HOLDS_NO_TEXT, b"colgroup table tbody tfoot thead tr")
    add_kind(names, kinds.CHOICE, b"optgroup option")
    add_kind(names, kinds.SPECIAL | kinds.ROOT, b"body head html")
    add_kind(names, kinds.UNSUPPORTED, b"frame frameset image math plaintext selectedcontent template xmp")
    add_kind(names, kinds.FITS_SVG, b"a image style title")
    add_kind(names, kinds.FITS_SVG | kinds.HOLDS_HTML, b"desc foreignobject title")
    add_kind(names, kinds.LEAVES_SVG, b"ruby span sub sup var")
    add_kind(names, kinds.IS_P, b"p")
    add_kind(names, kinds.IS_TABLE, b"table")
    add_kind(names, kinds.IS_ROW, b"tr")
    add_kind(names, kinds.IS_COLUMNS, b"colgroup")
    add_kind(names, kinds.IS_BUTTON, b"button")
    add_kind(names, kinds.IS_SELECT, b"select")
