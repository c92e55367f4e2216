"""The rules that keep alike pages apart, as users meet them. They stand in the order of `Rule` in rules.pxd."""

EXPLANATIONS = {
    "symbols": "They have other symbols between the same words, as in +5 and -5.",
    "link": "They are redirects or short notices that lead to different addresses.",
    "headline": "They have other headlines, beyond a section number or a date of update.",
    "title": "They have other titles, over a text that is short, has no headline, or stands beside other content.",
    "passage": "Each has its own passage, gallery or file.",
    "unsure": "It is not clear where their content is, and they differ where it might be.",
    "story": "They are on different sites, and each opens with its own headline and over 30 words.",
    "thin": "They have under 10 words of their own, and differ in something else.",
    "variant": "They differ in two of these: a price, a picture and a short line.",
    "replies": "One has replies that the other lacks.",
    "series": "Three or more fill one template, each with its own words or picture.",
}
RULE_NAMES = (None, *EXPLANATIONS)  # by a verdict's `rule`, which is 0 if nothing keeps the pair apart
