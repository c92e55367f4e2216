"""The name of each column of the features.

The trees in model.npz ask for columns by position, so adding or moving one calls for retraining.

- A block's *mass* is its words times the first stage's belief in it.
- The *spine* is the chain of elements that each hold over half of the page's mass. The *core* is the innermost one.
- A block's *fork* is the innermost element around it that is on the spine. Its *branch* is the fork's child that holds
  it or, for text that stands directly in the fork, the fork itself.
- A *group* is an element with more than one block. Of nested elements with the same blocks, only one counts.
- Blocks are *kin* if the elements around them have the same tags, and as many names, at each level.
- The *body* is the set of kin that is most like running text: it has much mass, and its blocks follow each other.
"""

NO_TIME = 100_000.0  # further than any page reaches


class _Columns:
    """Hands out consecutive column numbers."""

    def __init__(self) -> None:
        self.count = 0

    def add(self, width: int = 1) -> int:
        self.count += width
        return self.count - width


# What lies on one side of a block, as offsets from BEFORE or AFTER.
_side = _Columns()
NEIGHBOUR_SCORE = _side.add()
NEIGHBOUR_WORDS = _side.add()
NEAR_BELIEF = _side.add()  # a running mean over about NEAR_WORDS words
FAR_BELIEF = _side.add()  # the same over about FAR_WORDS words
NEAR_LINKED_SHARE = _side.add()
SIDE_MASS_SHARE = _side.add()  # of the page's mass
HEADING_SCORE = _side.add()  # the TEXT_SCORE of the nearest heading, which may be the block itself
WORDS_FROM_HEADING = _side.add()
WORDS_FROM_H1 = _side.add()  # from the first <h1> met on the way from that end of the page, or -1
WORDS_FROM_TIME = _side.add()  # from the nearest block with a time or a date, as a comment has, or NO_TIME

# The profile of an element, as offsets from INNER_GROUP, MIDDLE_GROUP, OUTER_GROUP or BRANCH.
_profile = _Columns()
ALL_WORDS = _profile.add()
ALL_LINKED_SHARE = _profile.add()
MEAN_BELIEF = _profile.add()
MASS_SHARE = _profile.add()  # of the page's mass
WORDS_PER_BLOCK = _profile.add()
IMAGES_PER_WORD = _profile.add()
PARAGRAPH_SHARE = _profile.add()  # of its words, those in a <p>
HEADINGS = _profile.add()
PEERS = _profile.add()  # how many pairs of adjacent siblings look alike, as the cards of a listing do
OFFERS_PER_BLOCK = _profile.add()  # an offer is a price or a control, such as a button
TIMES_PER_BLOCK = _profile.add()
ENDED_SHARE = _profile.add()  # of its words, those in a block that ends as a sentence does
ELEMENTS_PER_BLOCK = _profile.add()
NAMES_PER_ELEMENT = _profile.add()
PROFILE_COLUMNS = _profile.count

# An element's place among its siblings that have text, as offsets from BRANCH_PLACE or FORK_PLACE.
_place = _Columns()
EARLIER_SIBLINGS = _place.add()
LATER_SIBLINGS = _place.add()
PREVIOUS_LINKED_SHARE = _place.add()  # -1 without such a sibling
NEXT_LINKED_SHARE = _place.add()

# A block's row starts with the first stage's scores: see cues.py.
_row = _Columns()
FAR_SCORE = _row.add()
NEAR_SCORE = _row.add()
TEXT_SCORE = _row.add()
LOWEST_SCORE = _row.add()
HIGHEST_SCORE = _row.add()
TOTAL_SCORE = _row.add()

# The block's own text.
WORDS = _row.add()
LINKED_SHARE = _row.add()
STRONG_SHARE = _row.add()
STOPS_PER_WORD = _row.add()
COMMAS_PER_WORD = _row.add()
DIGITS_PER_WORD = _row.add()
IS_NAMED = _row.add()  # its element has a class, an id or a role
REPEATS = _row.add()  # how many earlier blocks have the same length, number of digits and first words

# Whether an element around the block is of this kind, or has a name that suggests this.
IN_HEADING = _row.add()
IN_H1 = _row.add()
IN_PARAGRAPH = _row.add()
IN_ITEM = _row.add()
IN_CELL = _row.add()
IN_PRE = _row.add()
IN_FORM = _row.add()
IN_CONTROL = _row.add()
IN_HIDDEN = _row.add()
IN_QUOTE = _row.add()
IN_ARTICLE = _row.add()
IN_MAIN = _row.add()
IN_HEADER_OR_FOOTER = _row.add()
NAMED_CONTENT = _row.add()
NAMED_COMMENTS = _row.add()
NAMED_FRAME = _row.add()

# The blocks before and after it.
BEFORE = _row.add(_side.count)
AFTER = _row.add(_side.count)

# The three innermost groups around it, and its branch.
INNER_GROUP = _row.add(_profile.count)
MIDDLE_GROUP = _row.add(_profile.count)
OUTER_GROUP = _row.add(_profile.count)
BRANCH = _row.add(_profile.count)

# Where it stands in the page, and what the page is like.
FORK_MASS_SHARE = _row.add()
FORK_MEAN_BELIEF = _row.add()
FORK_CHILDREN = _row.add()
SIDE_OF_CORE = _row.add()  # -1 before the core, 0 inside it, and 1 after it
DEPTH_OFF_SPINE = _row.add()
TITLED_MASS_SHARE = _row.add()  # of the innermost element around it that holds an <h1>, or -1
TITLED_WORD_SHARE = _row.add()
BRANCH_TITLES = _row.add()  # blocks in an <h1>
CORE_TITLES = _row.add()
CORE_MEAN_BELIEF = _row.add()
CORE_WORDS_PER_BLOCK = _row.add()
PAGE_LINKED_SHARE = _row.add()
PAGE_MEAN_BELIEF = _row.add()
PAGE_MASS = _row.add()
BRANCH_STOPS_PER_WORD = _row.add()
BRANCH_BELIEF_OVER_PAGE = _row.add()
PAGE_OFFERS_PER_BLOCK = _row.add()
PAGE_ELEMENTS_PER_BLOCK = _row.add()
PAGE_NAMES_PER_ELEMENT = _row.add()
BRANCH_PLACE = _row.add(_place.count)
FORK_PLACE = _row.add(_place.count)

# Its kin, and how it stands to the body.
KIN_BLOCKS = _row.add()
KIN_MASS_SHARE = _row.add()
KIN_MEAN_BELIEF = _row.add()
BODY_SHARE_BEFORE = _row.add()  # of the body's words
BODY_MASS_SHARE = _row.add()
BODY_JOINED_SHARE = _row.add()  # of the body's blocks, the first and those that directly follow another
BODY_WORDS_PER_BLOCK = _row.add()
NEAR_SCORE_OVER_BODY = _row.add()  # less the mean for the body's words
NAME_SCORE_OVER_BODY = _row.add()  # the same for the sum of NEAR_SCORE and FAR_SCORE

FEATURES = _row.count
