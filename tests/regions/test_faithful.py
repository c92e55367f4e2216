"""Plain text never changes a fact."""

import pytest

from tests.regions.pages import shown

MATHML = "<mrow><msup><mi>x</mi><mn>2</mn></msup><mo>+</mo><mfrac><mn>1</mn><mi>n</mi></mfrac></mrow>"
ANNOTATED = f'<math><semantics>{MATHML}<annotation encoding="application/x-tex">TEX</annotation></semantics></math>'


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("10<sup>6</sup> and 10<sup>-3</sup>.", "10^6 and 10^-3."),
        ("2<sup>n + 1</sup> or x<sup>2</sup>y", "2^(n + 1) or x^(2)y"),
        ("H<sub>2</sub>O and a<sub>i</sub>, 101<sub>2</sub>", "H₂O and a_i, 101₂"),
        ("the 1<sup>st</sup> Acme<sup>®</sup> sale<sup><a href=#n>[2]</a></sup>", "the 1st Acme® sale[2]"),
        ("costs <del>$49</del><ins>$25</ins>.", "costs ~~$49~~ $25."),
        ('<span style="text-decoration: line-through"> old </span>new (<s>a</s>)', "~~old~~ new (~~a~~)"),
        ("<del><p>one</p><p>two</p></del><s> </s>", "~~one~~\n~~two~~"),
        ('<h2>Usage<a href="#usage">¶</a></h2><h2><a href="/p#b">#</a> Next</h2>', "Usage\nNext"),
        ('see <a href="#s2">§ 2</a>, ¶ and <a href="/tags">#</a>', "see § 2, ¶ and #"),
        ("<span>4.9</span><span class=bar></span><span>316 reviews</span>", "4.9 316 reviews"),
        ("<span>By</span><a href=/ann><b>Ann</b></a>, <span>un</span><span>cut</span>", "By Ann, uncut"),
        ("<span>2</span><span>0</span> in <a href=/><b>202</b></a><b>5</b>, i<span>Phone</span>", "20 in 2025, iPhone"),
        ("<code><span>int</span><span>32</span></code> <span>log</span><sub><span>2</span></sub>", "int32 log₂"),
        ("<span>id</span><span hidden>x</span>42", "id42"),
        ("$549<sup>00</sup>, $5<sup>.99</sup>, 1.299<sup>95</sup> €", "$549.00, $5.99, 1.299,95 €"),
        ("<sup>$</sup>19<sup>99</sup> for 2<sup>10</sup> bytes", "$19.99 for 2^10 bytes"),
    ],
)
def test_inline_facts(html, text):
    assert shown(html) == text


@pytest.mark.parametrize(
    "formula",
    [
        ANNOTATED,
        f'<span class="katex"><span class="katex-mathml">{ANNOTATED}</span><span class="katex-html">x2</span></span>',
        f'<span class="mwe-math-element"><span style="display: none">{ANNOTATED}</span><img alt="TEX"></span>',
        '<span class="MathJax_Preview">x2</span><span class="MathJax">x2</span><script type="math/tex">TEX</script>',
        r'<span class="math notranslate">\(TEX\)</span>',
        '<img class="latex" alt="TEX" src="a.png">',
        f"<math>{MATHML}</math>",
        f"<mjx-container><svg></svg><mjx-assistive-mml><math>{MATHML}</math></mjx-assistive-mml></mjx-container>",
        '<mjx-container><mjx-math data-latex="TEX"><mjx-mi data-latex="x">x</mjx-mi></mjx-math></mjx-container>',
    ],
)
def test_a_formula_stands_once_in_its_sentence(formula):
    tex = r"x^{2}+\frac{1}{n}"
    assert shown(f"<p>So {formula.replace('TEX', tex)} holds.</p>") == f"So {tex} holds."


@pytest.mark.parametrize(
    ("mathml", "tex"),
    [
        ("<mo>(</mo><mfrac linethickness=0><mi>n</mi><mi>k</mi></mfrac><mo>)</mo>", r"({n \atop k})"),
        ("<mover><mi>x</mi><mo>^</mo></mover>", r"\hat{x}"),
        ("<mn>5</mn><mo>%</mo><mo>+</mo><mi>x</mi>", r"5\%+x"),
        ("<mmultiscripts><mi>C</mi><mprescripts/><mn>6</mn><mn>14</mn></mmultiscripts>", "{}_{6}^{14}C"),
        ("<apply><times/><cn>2</cn><apply><minus/><ci>a</ci><ci>b</ci></apply></apply>", "2×(a-b)"),
    ],
)
def test_mathml_keeps_its_meaning(mathml, tex):
    assert shown(f"<math>{mathml}</math>") == tex


def test_prose_beside_a_formula_stays_whatever_its_class():
    assert shown("<p class=katex>Keep <math><mi>x</mi></math> too.</p>") == "Keep x too."


@pytest.mark.parametrize(
    ("rows", "text"),
    [
        ("<tr><td>a<td>b<td>c<tr><td>d<td>e<td><tr><td><td><td>f", "a | b | c\nd | e |\n| | f"),
        ("<tr><th colspan=2>a<th>b<tr><td rowspan=2>c<td>d<td>e<tr><td>f<td>g", "a | | b\nc | d | e\n| f | g"),
        ("<tr><td><p>a</p><p>b</p><td>c<br>d", "a b | c d"),
        ("<tr><td><ul><li>menu</ul><td><h2>Title</h2><p>text", "menu\nTitle\ntext"),
        ("<tr><th>Size<td><ul><li>2<li>125<li>250</ul>", "Size | 2; 125; 250"),
        ("<tr><td>Judges<td>Mary Rose<br>Lee Grant", "Judges | Mary Rose; Lee Grant"),
        ("<tr><td><img src=a><td>caption", "caption"),
    ],
)
def test_a_row_is_one_line_unless_it_lays_out_the_page(rows, text):
    assert shown(f"<table>{rows}</table>") == text
