"""The columns and kinds of `Outline.targets`, which lists what a page's visible content points to, in order."""

# BLOCK is the block that the target stands in. Outside any text it is the next block, so it may equal the number of
# blocks. ELEMENT is the element around the target, or the one that carries it if that has a row. START and STOP bound
# the value in the markup, where `&`, `"`, `<`, `>` and the no-break space are still entities. No value is empty.
TARGET_COLUMNS = 5
KIND, BLOCK, ELEMENT, START, STOP = range(TARGET_COLUMNS)

LINK = 0  # the `href` of an <a>
MEDIA = 1  # a source of a picture, player or frame, or a CSS background; of a `srcset`, the first
ALT = 2  # a picture's `alt`
REFRESH = 3  # the `content` of <meta http-equiv=refresh>, such as `0; url=/new`
PLACEHOLDER = 4  # the attributes of an empty element, which a script or a style sheet may fill with a player or an icon
