"""The ways in which the HTML standard treats a tag. A kind is a set of these bits, which are too many for an enum."""

from libc.stdint cimport uint64_t

ctypedef uint64_t Kind


cdef extern from *:
    const Kind SPECIAL "(1ULL << 0)"  # a stray end tag does not reach past it
    const Kind SCOPE "(1ULL << 1)"  # nor does the end tag of a block
    const Kind CLOSES_P "(1ULL << 2)"
    const Kind BLOCK "(1ULL << 3)"  # its end tag closes all that is open inside it
    const Kind OPTIONAL_END "(1ULL << 4)"
    const Kind FORMATTING "(1ULL << 5)"  # a parser opens it again if anything but its own end tag closes it
    const Kind EMBEDS "(1ULL << 6)"  # formatting does not reach into it
    const Kind VOID "(1ULL << 7)"  # it has no end tag
    const Kind RAW "(1ULL << 8)"  # its content is not markup
    const Kind TEXT_ONLY "(1ULL << 9)"  # like RAW, but with entities
    const Kind FOR_HEAD "(1ULL << 10)"
    const Kind HEADING "(1ULL << 11)"
    const Kind DEFINITION "(1ULL << 12)"
    const Kind ITEM "(1ULL << 13)"
    const Kind STOPS_ITEM "(1ULL << 14)"  # an item inside it does not close one outside
    const Kind LIST "(1ULL << 15)"
    const Kind RUBY_PART "(1ULL << 16)"
    const Kind DROPS_NEWLINE "(1ULL << 17)"  # one that directly follows its start tag
    const Kind TABLE_PART "(1ULL << 18)"
    const Kind SECTION "(1ULL << 19)"
    const Kind CELL "(1ULL << 20)"
    const Kind HOLDS_NO_TEXT "(1ULL << 21)"  # a parser moves text and most elements out of it, to before the table
    const Kind CHOICE "(1ULL << 22)"
    const Kind ROOT "(1ULL << 23)"
    const Kind UNSUPPORTED "(1ULL << 24)"
    const Kind FITS_SVG "(1ULL << 25)"  # an HTML tag that SVG has too
    const Kind LEAVES_SVG "(1ULL << 26)"  # as does a tag of any other kind that does not fit SVG
    const Kind HOLDS_HTML "(1ULL << 27)"  # when it stands in SVG
    const Kind IS_P "(1ULL << 28)"
    const Kind IS_TABLE "(1ULL << 29)"
    const Kind IS_ROW "(1ULL << 30)"
    const Kind IS_COLUMNS "(1ULL << 31)"
    const Kind IS_BUTTON "(1ULL << 32)"
    const Kind IS_SELECT "(1ULL << 33)"
    # An element gets these from its place.
    const Kind IN_CHOICES "(1ULL << 34)"  # a <select>, and what is open in it
    const Kind IN_SVG "(1ULL << 35)"
    const Kind IGNORED "(1ULL << 36)"  # a parser drops its start tag
