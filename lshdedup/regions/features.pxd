"""What the trees know about a block. describing.pxd works it out.

The trees in model.npz ask for features by position, so adding or moving one calls for retraining.

- A block's *mass* is its words times the first stage's belief in it.
- The *spine* is the chain of elements that each hold over half of the page's mass. The *core* is the innermost one.
- A block's *fork* is the innermost element around it that is on the spine. Its *branch* is the fork's child that holds
  it or, for text that stands directly in the fork, the fork itself.
- A *group* is an element with more than one block. Of nested elements with the same blocks, only one counts.
- Blocks are *kin* if the elements around them have the same tags, and as many names, at each level.
- The *body* is the set of kin that is most like running text: it has much mass, and its blocks follow each other.

A feature that is rounded otherwise may cross a tree's threshold. So which steps take a float, and which a double, is a
part of the model's version.
"""

from lshdedup.regions.cues cimport Scores


# What lies on one side of a block.
cdef struct Side:
    float neighbour_score
    float neighbour_words
    float near_linked_share  # a running mean over about NEAR_WORDS words
    float mass_share  # of the page's mass
    float heading_score  # the text score of the nearest heading, which may be the block itself
    float words_from_heading
    float words_from_h1  # from the first <h1> met on the way from that end of the page, or -1
    float words_from_time  # from the nearest block with a time or a date, as a comment has, or NO_TIME


# All that an element holds.
cdef struct Profile:
    float words
    float linked_share
    float mean_belief
    float mass_share  # of the page's mass
    float words_per_block
    float paragraph_share  # of its words, those in a <p>
    float headings
    float offers_per_block  # an offer is a price or a control, such as a button
    float times_per_block
    float ended_share  # of its words, those in a block that ends as a sentence does
    float elements_per_block
    float names_per_element


cdef struct Features:
    Scores scores  # of the first stage

    # The block's own text.
    float words
    float linked_share
    float digits_per_word
    float repeats  # how many earlier blocks have the same text

    # Whether an element around the block is of this kind, or has a name that suggests this.
    float in_heading
    float in_item
    float in_cell
    float in_pre
    float in_control
    float in_quote
    float in_main
    float named_content
    float named_comments
    float named_frame

    # The blocks before and after it.
    Side before
    Side after

    # The three innermost groups around it, its branch, and the page.
    Profile inner_group
    Profile middle_group
    Profile outer_group
    Profile branch
    Profile page

    # Where it stands in the page, and what the page is like.
    float fork_children
    float side_of_core  # -1 before the core, 0 inside it, and 1 after it
    float titled_mass_share  # of the innermost element around it that holds an <h1>, or -1
    float titled_word_share
    float core_words_per_block
    float page_mass

    # Its kin, and how it stands to the body.
    float kin_blocks
    float kin_mass_share
    float kin_mean_belief
    float body_words_per_block
    float near_score_over_body  # less the mean for the body's words
    float name_score_over_body  # the same for the sum of the near and far scores


cdef inline float at_least_one(float divisor) noexcept nogil:
    return divisor if divisor > 1 else <float>1
