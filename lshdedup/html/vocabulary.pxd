"""What tags, attributes, roles and class names can mean, and how their words are hashed."""

from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t


# An element's traits.
cpdef enum:
    INLINE = 1 << 0
    VOID = 1 << 1  # has no end tag
    RAW = 1 << 2  # its content is not markup
    UNSEEN = 1 << 3  # its content is never shown
    HIDDEN = 1 << 4  # its content is not shown until a script or a click reveals it
    PRE = 1 << 5
    LINK = 1 << 6
    STRONG = 1 << 7
    MEDIA = 1 << 8
    CONTROL = 1 << 9
    HEADING = 1 << 10
    H1 = 1 << 11
    PARAGRAPH = 1 << 12
    ITEM = 1 << 13
    CELL = 1 << 14
    FORM = 1 << 15
    ARTICLE = 1 << 16
    SECTION = 1 << 17
    QUOTE = 1 << 18
    NAMED = 1 << 19  # has a class, an id or a role
    HEADER = 1 << 20  # this and the next four are landmarks, by tag or by role
    NAV = 1 << 21
    MAIN_LANDMARK = 1 << 22
    ASIDE = 1 << 23
    FOOTER = 1 << 24
    NOTE = 1 << 25  # a footnote or a notice, which some generators write as <aside>
    ROOT = 1 << 26
    BREAK = 1 << 27
    TITLE = 1 << 28
    FOREIGN = 1 << 29  # a <title> or <meta> inside it does not describe the page
    METADATA = 1 << 30

# An element's kind, which says how its text is written. The first five are also styles of the text's bytes.
cpdef enum:
    BOLD = 1 << 0
    EMPHASIS = 1 << 1
    CODE = 1 << 2
    FORMULA = 1 << 3
    ADDED = 1 << 4  # the style of a `|` between cells and of the `~~` around struck-out text
    STRUCK = 1 << 5
    SUPERSCRIPT = 1 << 6
    SUBSCRIPT = 1 << 7
    INPUT = 1 << 8
    DROPDOWN = 1 << 9
    OPTION = 1 << 10
    NOSCRIPT = 1 << 11
    SCRIPT = 1 << 12
    TABLE = 1 << 13
    ROW = 1 << 14
    HEADS = 1 << 15  # holds a table's headings
    LIST = 1 << 16
    NUMBERED = 1 << 17
    LIST_ITEM = 1 << 18
    BLOCKQUOTE = 1 << 19
    LEVEL_SHIFT = 20  # three bits hold a heading's level
    SELECTED = 1 << 23  # an option that is chosen
    TO_FRAGMENT = 1 << 24  # a link with a `#`
    ONE_LINE = 1 << 25  # a table's row that is one block
    GAP = 1 << 26  # a tag in such a row that would have ended a block
    CODE_LINE = 1 << 27  # an inline element of the class `line`, which highlighters show as a block
    BASE = 1 << 30  # its `href` is what the page's other addresses start from

# What a word in a class or an id suggests.
cpdef enum:
    SAYS_HEADER = 1 << 0
    SAYS_NAV = 1 << 1
    SAYS_ASIDE = 1 << 2
    SAYS_FOOTER = 1 << 3
    SAYS_COMMENTS = 1 << 4
    SAYS_CONTENT = 1 << 5
    SAYS_STATE = 1 << 6  # `has-sidebar` describes the page, and is no sidebar
    SAYS_LOOSELY = 1 << 7  # the word has other common senses, so its suggestion is never certain
    SAYS_ADVERT = 1 << 8
    SAYS_FORUM = 1 << 9
    CERTAIN = 10  # shifted left by this, a suggestion comes from a name that can mean little else
    SAYS_SLOT = 1 << 20  # says nothing alone, but `ad-slot` is an advert, where `ad-title` may be a page's content
    SAYS_BOARD = 1 << 21  # the page belongs to a forum; the words of SAYS_FORUM also occur in articles
    SAYS_SUBJECT = 1 << 22  # `tag-forum` says what an article is about, and makes no forum
    SAYS_PRICE = 1 << 23
    SAYS_SCRIPTED = 1 << 24  # of the document: it has a script

# The attributes that the scanner reads.
cpdef enum:
    CLASS = 1
    ID
    ROLE
    ITEMPROP
    HIDES
    STYLE
    SOURCE
    KIND
    VALUE
    OPEN
    HINT
    SOURCES
    HREF
    ALT
    EQUIV
    TYPE
    FIELD_VALUE
    SELECTS
    MULTIPLE
    SIZE
    COLUMNS
    ROWS
    PROPERTY
    ITEMTYPE

# What a `type` attribute says.
cpdef enum:
    NO_TEXT = 1
    LINKED_DATA

# What the user's selectors made of an element. The values from 0 to 4 are regions.
cpdef enum:
    NOT_CHOSEN = -1
    IGNORED = 5
    WATCHED = 6  # makes a fact, and leaves the element's region alone
    MARK = 0  # the byte before such a value in an attribute; the parser drops every NUL, so no page can forge one

# The kinds of notes.
cpdef enum:
    IS_TITLE = 1
    IS_DESCRIPTION
    IS_ROBOTS
    IS_CANONICAL
    IS_BASE

# The kinds of targets.
cpdef enum:
    LINK_TARGET  # the `href` of an <a>
    MEDIA_TARGET  # a source of a picture, player or frame, or a CSS background; of a `srcset`, the first
    ALT_TARGET  # a picture's `alt`
    REFRESH_TARGET  # the `content` of <meta http-equiv=refresh>, such as `0; url=/new`
    PLACEHOLDER_TARGET  # the attributes of an empty element, which a script may fill with a player or an icon

# The kinds of facts, as bits.
cpdef enum:
    WATCHED_FACT = 1  # `watch` matched it
    PROPERTY_FACT = 2  # its `itemprop` or `property` may name a price or an availability
    JSON_FACT = 4  # a script of JSON-LD

# Each kind of word starts its hash from its own seed.
cpdef enum:
    TAG_SEED = 1
    ATTRIBUTE_SEED
    ROLE_SEED
    NAME_SEED
    KIND_SEED
    WORD_SEED
    TYPE_SEED

# Changing one of these can move a word to another region, so it calls for a new MODEL_VERSION: see docs/regions.md.
cpdef enum:
    BUCKET_BITS = 16  # the model has 2 ** BUCKET_BITS rows of weights for words
    # Hidden text is dropped unless it has this many bytes besides blanks, since some pages hide their whole content.
    LONG_HIDDEN = 400
    # Only this many words of an element's tag, classes, id and role are scored, since utility classes run to hundreds.
    MOST_NAMES = 24
    # A class of up to this many words, like `site-footer`, is what its last word says. Longer ones name parts.
    CERTAIN_NAME_WORDS = 2
    # An advert's class may be longer, since it often says where the advert stands, like `top-ad-slot`.
    ADVERT_NAME_WORDS = 3

cdef enum:
    SLOTS = 2048  # of the table of known words


cdef struct KnownWord:
    uint32_t hashed
    int32_t meaning  # a tag's or a role's traits, an attribute's number, or what a name suggests
    int32_t kind  # a tag's kind


# The hash table of all words in vocabulary.pyx, with linear probing. A free slot is all zeros.
cdef const KnownWord* known_words() noexcept nogil


cdef inline uint32_t start_hash(uint32_t seed) noexcept nogil:
    return seed * 0x9E3779B1U


cdef inline uint32_t hash_byte(uint32_t hashed, uint8_t byte) noexcept nogil:
    """One step of 32-bit FNV-1a, blind to the case of ASCII letters."""
    return (hashed ^ (byte | 32U)) * 0x01000193U


cdef inline uint16_t bucket_of(uint32_t hashed) noexcept nogil:
    """The word's row in the model's weights."""
    return (hashed ^ (hashed >> BUCKET_BITS)) & ((1 << BUCKET_BITS) - 1)


cdef inline const KnownWord* look_up(const KnownWord* words, uint32_t hashed) noexcept nogil:
    """The word's slot, or the free one where it would go."""
    cdef uint32_t slot = (hashed >> 8) & (SLOTS - 1)
    while words[slot].hashed != 0 and words[slot].hashed != hashed:
        slot = (slot + 1) & (SLOTS - 1)
    return &words[slot]
