"""The rules that keep alike pages apart, as users meet them. They stand in the order of `Rule` in rules.pxd."""

EXPLANATIONS = {
    "symbols": "They have other symbols between the same words, as in +5 and -5.",
    "link": "They are redirects or short notices that lead to different addresses.",
    "headline": "They have other headlines.",
    "title": "They have other titles, and the text that they share may not be their content.",
    "passage": "Each has a passage or pictures of its own.",
    "unsure": "It is not clear where their content is, and they differ where it might be.",
    "story": "They are on different sites, and each tells a story of its own.",
    "thin": "They have next to no text, and differ in something else.",
    "variant": "They differ in two of these: a price, a picture and a short line.",
    "replies": "One has replies that the other lacks.",
    "series": "They fill one template, each with words or a picture of its own.",
}
RULE_NAMES = (None, *EXPLANATIONS)  # by a verdict's `rule`, which is 0 if nothing keeps the pair apart
