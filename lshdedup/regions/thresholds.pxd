"""Every number in this package that was set by hand, with its reason.

Changing one can move a word to another region, so it calls for a new MODEL_VERSION: see training/README.md.
"""

# Setting the frame aside by landmarks and names.
cdef enum:
    # An element with an <h1> and this many unlinked words wraps the content, so a name like `right-sidebar` is ignored.
    WRAPPER_WORDS = 60
    # An "advert" with this many unlinked words, and most of the page's, is the text that adverts are placed in.
    ADVERT_WORDS = 500
    # This many unlinked words make an article. Comments after one are frame; without one they may be the content.
    ARTICLE_WORDS = 150
    # An article outside <main> with this many times its words shows that the page put <main> in the wrong place.
    MISPLACED_MAIN_RATIO = 3
    # A <main> of up to this many words is taken whole, since any word of it may be what tells the page from another.
    TINY_MAIN_WORDS = 120
    # Among this many ordinary siblings, a "sidebar" may be a box in the text, as in a book, so the model judges it.
    FLOW_SIBLINGS = 4
    # A block with this many unlinked words is a paragraph, and one paragraph beside a "sidebar" shows the same.
    PARAGRAPH_WORDS = 15
cdef extern from *:
    # A landmark is a wrapper only with over this share of the page's unlinked words, as an unclosed <header> has.
    const double WRAPPER_SHARE "0.9"
    # An unmarked block before main is nav if over this share of its words are links, since a menu is mostly links.
    const double NAV_LINKED_SHARE "0.5"

# What the model reads. The weights were fitted to these, so changing one also calls for retraining.
cdef enum:
    # Only a block's first words, within its first bytes, are scored, so a long block costs no more than a short one.
    FIRST_WORDS = 8
    FIRST_BYTES = 64
    # The running share of links among a block's neighbours reaches about this many words, as a sentence does.
    NEAR_WORDS = 15
    # Words since a time or a date are counted up to this many, which also stands for none.
    NO_TIME = 100_000
    # With more candidate blocks, all are main: the page is a table or a listing, and judging takes 1 KB a block.
    MOST_BLOCKS = 100_000
cdef extern from *:
    # A name's near weight is multiplied by this at each level inward, since the closest elements say most of a block.
    const double FADE "0.5"
    # The body is the set of kin with the highest mass * (SCATTERED_WORTH + its share of joined blocks). A higher value
    # favours kin that lie apart, as comments do, over the paragraphs of one text.
    const double SCATTERED_WORTH "0.25"

# Cutting main out by the model's beliefs.
cdef enum:
    # The expected F1 depends on which words are taken, so it is estimated this many times over.
    BREAK_EVEN_ROUNDS = 4
    # With fewer believed words the bar falls in proportion, since any word may tell a short page from another.
    FULL_BAR_WORDS = 150
    # A shorter block with digits is no spare copy, since two products may have one price.
    SENTENCE_WORDS = 6
cdef extern from *:
    # For the best F1, a word is worth taking if its belief exceeds half of the F1 that the page can expect (Lipton,
    # Elkan and Naryanaswamy, "Thresholding classifiers to maximize F1 score"). The errors on one page come together, so
    # this factor times the square of that F1 does better.
    const double BREAK_EVEN "0.55"
    # The cost, in words, of leaving an element out of a parent that is taken. A class or id often marks a real edge.
    const double NAMED_CUT_COST "1.0"
    const double PLAIN_CUT_COST "6.0"
    # The cost, in words, of taking an element whose parent is left out, which keeps stray words of the frame out.
    const double JOIN_COST "0.5"
    # The odds that a button or a copy is main are multiplied by this. One that the model is sure of still stays.
    const double SPARE_ODDS "0.07"

# Adding posts, prices and tables to the cut.
cdef enum:
    # Posts are marked up alike if so many names agree, the tag included. Later ones tell odd from even, or the author.
    POST_NAMES = 3
    # A block that is named as a price may have this many words. One that only shows a currency may have fewer.
    PRICE_WORDS = 16
    BARE_PRICE_WORDS = 4
    # The headline stands within so many words of main, and the price within so many of the page after that.
    WORDS_TO_HEADLINE = 25
    WORDS_TO_PRICE = 150
    # A table holds data if most rows are one line. Half will do with so few elements, which cannot lay out a page.
    SMALL_TABLE_ELEMENTS = 12

# Calling main a guess because the model is unsure.
cdef enum:
    # A main of up to this many words is short: it could be an introduction or a notice that many pages share.
    SHORT_WORDS = 400
    # Only blocks of this many words count as repeats, since shorter ones repeat in any table.
    PHRASE_WORDS = 3
    # With this many words of prose left out, and this many times the words of main, the landmarks may be wrong.
    MUCH_PROSE = 800
    LEFT_OUT_RATIO = 6
    # A block needs this many unlinked words to count as that prose, so that menus and labels do not.
    PROSE_WORDS = 25
cdef extern from *:
    # The mean belief in main's words must exceed this. A short <main> needs less, since the page itself marks it.
    const double SURE "0.55"
    const double SURE_OF_SHORT_MAIN "0.25"
    # A long main is a guess if over this share of it repeats, as carousels and copies for other screen sizes do.
    const double MOST_REPEATED "0.35"

# The roles of blocks.
cdef enum:
    # A block of up to this many words, all of them bold, is a heading.
    BOLD_HEADING_WORDS = 20
