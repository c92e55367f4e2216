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
    float near_belief  # a running mean over about NEAR_WORDS words
    float far_belief  # the same over about FAR_WORDS words
    float near_linked_share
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
    float images_per_word
    float paragraph_share  # of its words, those in a <p>
    float headings
    float peers  # how many pairs of adjacent siblings look alike, as the cards of a listing do
    float offers_per_block  # an offer is a price or a control, such as a button
    float times_per_block
    float ended_share  # of its words, those in a block that ends as a sentence does
    float elements_per_block
    float names_per_element


# An element's place among its siblings that have text.
cdef struct Place:
    float earlier_siblings
    float later_siblings
    float previous_linked_share  # -1 without such a sibling
    float next_linked_share


cdef struct Features:
    Scores scores  # of the first stage

    # The block's own text.
    float words
    float linked_share
    float strong_share
    float stops_per_word
    float commas_per_word
    float digits_per_word
    float is_named  # its element has a class, an id or a role
    float repeats  # how many earlier blocks have the same text

    # Whether an element around the block is of this kind, or has a name that suggests this.
    float in_heading
    float in_h1
    float in_paragraph
    float in_item
    float in_cell
    float in_pre
    float in_form
    float in_control
    float in_hidden
    float in_quote
    float in_article
    float in_main
    float in_header_or_footer
    float named_content
    float named_comments
    float named_frame

    # The blocks before and after it.
    Side before
    Side after

    # The three innermost groups around it, and its branch.
    Profile inner_group
    Profile middle_group
    Profile outer_group
    Profile branch

    # Where it stands in the page, and what the page is like.
    float fork_mass_share
    float fork_mean_belief
    float fork_children
    float side_of_core  # -1 before the core, 0 inside it, and 1 after it
    float depth_off_spine
    float titled_mass_share  # of the innermost element around it that holds an <h1>, or -1
    float titled_word_share
    float branch_titles  # blocks in an <h1>
    float core_titles
    float core_mean_belief
    float core_words_per_block
    float page_linked_share
    float page_mean_belief
    float page_mass
    float branch_stops_per_word
    float branch_belief_over_page
    float page_offers_per_block
    float page_elements_per_block
    float page_names_per_element
    Place branch_place
    Place fork_place

    # Its kin, and how it stands to the body.
    float kin_blocks
    float kin_mass_share
    float kin_mean_belief
    float body_share_before  # of the body's words
    float body_mass_share
    float body_joined_share  # of the body's blocks, the first and those that directly follow another
    float body_words_per_block
    float near_score_over_body  # less the mean for the body's words
    float name_score_over_body  # the same for the sum of the near and far scores


cdef inline float at_least_one(float divisor) noexcept nogil:
    return divisor if divisor > 1 else <float>1
