"""The part that each block and each target plays in its page, by which two pages are told apart."""

# A role holds a zone, which says how surely the page puts the thing outside its content.
cpdef enum:
    ZONE = 7  # the bits that hold it
    IN_MAIN = 0
    NEAR = 1  # only the model left it out
    OUTER = 2  # it lies outside <main>
    NAMED = 3  # a class or id suggests the frame, or it is a landmark within the content
    COMMENTS = 4
    EDGE = 5  # it is one of the page's own landmarks
    CHOSEN_FRAME = 6  # the user's selectors say so

# A block's role also holds these.
cpdef enum:
    HEADING = 8
    H1 = 16
    LINKS = 32  # most of its words are links
    FOLLOWS = 2048  # it stands to the block before it as the paragraphs and headings of one text do
    SAME_WHOLE = 4096  # it is in the same table, list or listing as the block before it
    FACT = 8192  # it is in main, as a price or in a table of data
    SELECTED = 512  # it is in main by the user's selectors. In evidence, the title's block has this bit as IS_TITLE
    ALWAYS_WRITTEN = FACT | SELECTED
    FOLDED = 32768  # it is hidden until a click or a script shows it

# A target's role holds these, below a hash of its address. A file is both a link and a medium.
cpdef enum:
    IS_LINK = 8
    IS_MEDIA = 16
    IS_REFRESH = 32
    IS_PLACEHOLDERS = 64  # one target stands for all the empty elements in and near main, in their order
    ROLE_BITS = 16
    HOST_SHIFT = 48  # the highest bits of a medium's target hash its host

# The regions, in the order of REGIONS in settings.py.
cdef enum:
    HEADER_REGION
    NAV_REGION
    MAIN_REGION
    ASIDE_REGION
    FOOTER_REGION
    REGION_COUNT
