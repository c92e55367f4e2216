"""What each tag, attribute, role and class name means, as one hash table. vocabulary.pxd has the meanings."""

from libc.stdint cimport uint8_t, uint32_t

WORD_LISTS = {
    TAG_SEED: [
        (INLINE, "a abbr acronym b bdi bdo big cite code data del dfn em font i ins kbd mark nobr q rb rp ruby s samp"),
        (INLINE, "small span strike strong sub sup time tspan tt u var wbr br img input link meta picture source"),
        (INLINE, "script style template noscript title svg path g use defs circle rect desc metadata slot"),
        (INLINE, "rt rtc math"),
        (VOID, "area base basefont bgsound br col embed frame hr img input keygen link meta param source track wbr"),
        (RAW, "script style xmp iframe noembed noframes plaintext noscript"),
        (UNSEEN, "script style iframe noembed noframes template title datalist rp desc metadata defs audio video"),
        (UNSEEN, "canvas noscript rt rtc"),
        (HIDDEN, "dialog"),
        (PRE, "pre listing xmp plaintext textarea"),
        (LINK, "a"),
        (STRONG, "b strong"),
        (MEDIA, "img source video audio iframe embed object frame image amp-img"),
        (CONTROL, "button select textarea label"),
        (HEADING, "h1 h2 h3 h4 h5 h6"),
        (H1, "h1"),
        (PARAGRAPH, "p"),
        (ITEM, "li dt dd"),
        (CELL, "td th"),
        (FORM, "form"),
        (ARTICLE, "article"),
        (SECTION, "section"),
        (QUOTE, "blockquote figure"),
        (HEADER, "header"),
        (NAV, "nav"),
        (MAIN_LANDMARK, "main"),
        (ASIDE, "aside"),
        (FOOTER, "footer"),
        (ROOT, "html body"),
        (BREAK, "br"),
        (TITLE, "title"),
        (FOREIGN, "svg math template"),
        (METADATA, "meta link"),
    ],
    ATTRIBUTE_SEED: [
        (CLASS, "class"),
        (ID, "id"),
        (ROLE, "role"),
        (ITEMPROP, "itemprop"),
        (ITEMTYPE, "itemtype"),
        (HIDES, "hidden"),
        (STYLE, "style"),
        (SOURCE, "src data poster xlink:href data-src data-original data-lazy data-lazy-src"),
        (SOURCES, "srcset data-srcset data-lazy-srcset"),
        (KIND, "name rel"),
        (VALUE, "content"),
        (HREF, "href"),
        (ALT, "alt"),
        (EQUIV, "http-equiv"),
        (OPEN, "open"),
        (TYPE, "type"),
        (FIELD_VALUE, "value"),
        (SELECTS, "selected"),
        (MULTIPLE, "multiple"),
        (SIZE, "size"),
        (COLUMNS, "colspan"),
        (ROWS, "rowspan"),
        (PROPERTY, "property"),
        (HINT, "aria-label data-testid data-test-id data-test data-component data-module data-widget_type"),
    ],
    ROLE_SEED: [
        (HEADER, "banner"),
        (NAV, "navigation menubar search"),
        (MAIN_LANDMARK, "main"),
        (ASIDE, "complementary dialog alertdialog"),
        (FOOTER, "contentinfo"),
        (ARTICLE, "article"),
        (NOTE, "note doc-footnote doc-endnotes doc-notice doc-tip"),
    ],
    NAME_SEED: [
        (SAYS_HEADER, "masthead topbar header banner head top logo branding hd"),
        (SAYS_NAV, "nav navbar navigation menu breadcrumb breadcrumbs pagination navheader navfooter"),
        (SAYS_NAV, "mainmenu topnav sidenav subnav docnav toc pager skip"),
        (SAYS_ASIDE, "sidebar aside ad ads advert adverts advertisement sponsored side widget related promo"),
        (SAYS_ASIDE, "share social newsletter cookie cookies consent popup modal rail"),
        (SAYS_ADVERT, "ad ads advert adverts advertisement sponsored"),
        (SAYS_SLOT, "slot unit banner placeholder container wrapper box gpt dfp"),
        (SAYS_FORUM, "forum forums thread topic question discussion"),
        (SAYS_BOARD, "forum forums discussion phpbb bbpress viewtopic showthread"),
        (SAYS_SUBJECT, "tag category section"),
        (SAYS_PRICE, "price prices"),
        (SAYS_FOOTER, "footer colophon copyright foot bottom legal ft"),
        (SAYS_COMMENTS, "comments commentlist disqus comment respond replies"),
        (SAYS_CONTENT, "content main article post entry story"),
        (SAYS_STATE, "has with without no is not and show hide open fixed sticky layout template"),
        (SAYS_LOOSELY, "header banner head top logo branding hd toc pager skip side widget related promo share social"),
        (SAYS_LOOSELY, "newsletter cookie cookies consent popup modal rail foot bottom legal ft comment replies"),
        (SAYS_LOOSELY, "menu copyright"),
    ],
    KIND_SEED: [(IS_DESCRIPTION, "description"), (IS_ROBOTS, "robots googlebot"), (IS_CANONICAL, "canonical")],
    TYPE_SEED: [
        (NO_TEXT, "hidden password checkbox radio file image range color"),
        (LINKED_DATA, "application/ld+json"),
    ],
}
TAG_KINDS = [
    (BOLD, "b strong"),
    (EMPHASIS, "em i"),
    (CODE, "code kbd samp tt"),
    (FORMULA, "math"),
    (STRUCK, "del s strike"),
    (SUPERSCRIPT, "sup"),
    (SUBSCRIPT, "sub"),
    (INPUT, "input"),
    (DROPDOWN, "select"),
    (OPTION, "option"),
    (NOSCRIPT, "noscript"),
    (SCRIPT, "script"),
    (BASE, "base"),
    (TABLE, "table"),
    (ROW, "tr"),
    (HEADS, "th thead caption"),
    (LIST, "ul ol menu"),
    (NUMBERED, "ol"),
    (LIST_ITEM, "li"),
    (BLOCKQUOTE, "blockquote"),
    *[(level << LEVEL_SHIFT, f"h{level}") for level in range(1, 7)],
]

cdef KnownWord table[SLOTS]


cdef const KnownWord* known_words() noexcept nogil:
    return table


cdef enter(uint32_t seed, str words, int meaning, int kind):
    cdef uint8_t byte
    for word in words.encode().split():
        hashed = start_hash(seed)
        for byte in word:
            hashed = hash_byte(hashed, byte)
        slot = <KnownWord*>look_up(table, hashed)
        slot[0] = KnownWord(hashed, slot.meaning | meaning, slot.kind | kind)


for seed, entries in WORD_LISTS.items():
    for meaning, words in entries:
        enter(seed, words, meaning, 0)
for kind, words in TAG_KINDS:
    enter(TAG_SEED, words, 0, kind)
