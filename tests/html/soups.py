"""Seeded pages of awkward markup."""

import random

TAGS = "div div p span a b strong h1 h2 li td table pre main nav header article dialog del button video svg br img"
ATTRIBUTES = [
    *[""] * 9,
    *["hidden", "open", 'style="DISPLAY: none"', 'style="background: url(a.png)"', 'src="a?b&c"', 'title="a>b"'],
    *['class="site-footer mainNav"', 'class="has-sidebar x"', 'id="sidebar"', 'class="top-ad-slot"', 'role="Main x"'],
    *['aria-label="Related posts"', 'itemprop="comment"', f'class="{"w-4 " * 30}"', "class=own", "class=clock"],
]
PIECES = [
    *["word", "two words. ", " 3,50 € ", "\n\t", " ", "a&amp;b &lt;i&gt;", "&nbsp;", "\u2003", "soft\xadhyphen", "© |"],
    *["山川、のは。", "é😀", "long text " * 30, "<!-- <p>x</p> -->", "<hr>", "<embed src=e>", "<xmp><b>&amp; x</xmp>"],
    *["<script>if (a<b) '<p>'</script>", "<script><!-- <script> </script> --></script>", "<style>p>a{}</style>"],
    *["<template><p>x</p></template>", "<iframe src=f>x</iframe>", "<textarea> a <b></textarea>", "<title>T</title>"],
    *["<meta name=robots content=noindex>", "<base href=/b/><link rel=canonical href=c>"],
    *['<noscript><img src="n.png"></noscript>', "<ruby>山<rp>(<rt>やま</ruby>", "<a href=#x>¶</a>", "<s>9</s>"],
    *["<i><input value='a \"b\"'></i>", "<input type=hidden value=h>", "<select><option>a<option selected>b</select>"],
    *["10<sup>6</sup> ", "H<sub>2</sub>O", "1<sup>st</sup> ", "x<sup>n+1</sup>.", "a<sub>i</sub>b", "a<sup>[1]</sup>,"],
    *["<span>4.9</span>", "<a>By</a><span>7</span>", "<b>20</b><i>25</i>", "<code><u>int</u><u>32</u></code>"],
]


def tag_soup(seed):
    """Awkward text in tags that open and close at random."""
    pick, tags = random.Random(seed).choice, TAGS.split()
    kinds = [lambda: f"<{pick(tags)} {pick(ATTRIBUTES)}>", lambda: f"</{pick(tags)}>", lambda: pick(PIECES)]
    return "start " + "".join(pick(kinds)() for _ in range(80))


def table_soup(seed):
    pick = random.Random(seed).choice
    cells = [*["<td>"] * 4, "<th>", "<td colspan=2>", "<td rowspan=2>", *(f"<td {each}>" for each in ATTRIBUTES[::4])]
    contents = [*PIECES, *["", "word", "<br>a", "<p>b", "<del>c"] * 5, "<li>d", "<h1>e", "<img src=f>"]
    rows = ("".join(pick(cells) + pick(contents) + pick(contents) for _ in range(pick([1, 2, 3]))) for _ in range(6))
    return f"<table><tr>{'<tr>'.join(rows)}</table>"
