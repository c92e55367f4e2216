"""What a page's visible content points to."""

from lshdedup.html.parsing import parse_html
from lshdedup.html.scanner import scan
from lshdedup.html.vocabulary import ALT_TARGET, LINK_TARGET, MEDIA_TARGET, REFRESH_TARGET


def targets_of(html):
    markup = parse_html(html)
    return [(kind, block, markup[start:stop].decode()) for kind, block, _, start, stop in scan(markup).targets.tolist()]


def test_each_kind_is_listed_in_order_with_its_block():
    assert targets_of(
        """<meta content="0; url=/new" http-equiv=Refresh><p>one <a href=a>two</a></p><img alt=Pier src=b data-src=c>
        <div style='background: url("d.png")'>three<video poster=e><source src=f></video></div>
        <img srcset=" g 1x, h 2x" alt=""><iframe src=i></iframe>"""
    ) == [
        (REFRESH_TARGET, 0, "0; url=/new"),
        (LINK_TARGET, 0, "a"),
        (ALT_TARGET, 1, "Pier"),
        (MEDIA_TARGET, 1, "b"),
        (MEDIA_TARGET, 1, "c"),
        (MEDIA_TARGET, 1, "d.png"),
        (MEDIA_TARGET, 2, "e"),
        (MEDIA_TARGET, 2, "f"),
        (MEDIA_TARGET, 2, "g"),
        (MEDIA_TARGET, 2, "i"),
    ]


def test_what_is_not_shown_has_no_targets():
    html = "<a hidden href=a>x</a><template><img src=b></template><iframe hidden src=c></iframe><a href=d>y</a>"
    assert targets_of(html) == [(LINK_TARGET, 0, "d")]
