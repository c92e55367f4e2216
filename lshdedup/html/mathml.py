"""MathML as TeX, with its symbols left as they are."""

from selectolax.lexbor import LexborNode

TOKENS = ("mi", "mn", "mo", "mtext", "ms", "ci", "cn", "csymbol")
UNSHOWN = ("annotation", "annotation-xml", "mphantom")
# The marks before the second and third child.
SCRIPTS = {"msup": "^", "msub": "_", "msubsup": "_^", "mover": "^", "munder": "_", "munderover": "_^"}
ACCENTS = {
    "mover": {
        sign: name
        for name, signs in {
            "hat": "^ˆ\u0302", "bar": "¯‾ˉ―_\u0304\u0305", "tilde": "~˜\u0303", "vec": "→\u20d7", "dot": ".˙\u0307",
            "ddot": "¨\u0308", "check": "ˇ", "breve": "˘", "acute": "´", "grave": "`", "overbrace": "⏞",
        }.items()
        for sign in signs
    },
    "munder": dict.fromkeys("_¯‾―\u0332", "underline") | {"⏟": "underbrace"},
}  # fmt: skip
# The operators of content markup that stand between their operands.
INFIXES = {
    "plus": "+", "minus": "-", "times": "×", "eq": "=", "neq": "≠", "lt": "<", "gt": ">", "leq": "≤", "geq": "≥",
    "approx": "≈", "in": "∈", "and": "∧", "or": "∨", "union": "∪", "intersect": "∩", "implies": "⇒",
}  # fmt: skip
RELATIONS = set("=≠<>≤≥≈∈⇒")
# U+2061 to U+2064 are the invisible signs for applying and multiplying.
ESCAPES = dict.fromkeys(range(0x2061, 0x2065)) | {ord(sign): "\\" + sign for sign in "{}%#&$_"}
MOST_DEPTH = 100


def as_tex(node: LexborNode, depth: int = 0) -> str:
    tag = node.tag or ""
    if tag in UNSHOWN or node.is_comment_node:
        return ""
    if node.is_text_node or tag in TOKENS or depth > MOST_DEPTH:
        text = node.text().translate(ESCAPES)
        text = text if tag == "mtext" else text.strip()
        return f" {text} " if tag == "mi" and len(text) > 1 else text
    children = [child for child in node.iter(include_text=True, skip_empty=True) if not child.is_comment_node]
    parts = [as_tex(child, depth + 1) for child in children]
    if len(parts) == 2 and tag in ACCENTS and (accent := ACCENTS[tag].get(children[1].text().strip())):
        return f"\\{accent}{_braced(parts[0])}"
    if tag in SCRIPTS and len(parts) == 1 + len(SCRIPTS[tag]):
        return _base(parts[0]) + _scripts(SCRIPTS[tag], parts[1:])
    if tag == "mmultiscripts" and parts:
        split = next((at for at, child in enumerate(children) if child.tag == "mprescripts"), len(parts))
        before = _scripts("_^", parts[split + 1 :])
        return (before and "{}" + before) + _base(parts[0]) + _scripts("_^", parts[1:split])
    if tag == "mfrac" and len(parts) == 2:
        return _fraction(node, *parts)
    if tag == "mroot" and len(parts) == 2:
        return rf"\sqrt[{parts[1]}]{_braced(parts[0])}"
    if tag == "msqrt":
        return r"\sqrt" + _braced("".join(parts))
    if tag == "mfenced":
        return node.attrs.sget("open", "(") + ",".join(parts) + node.attrs.sget("close", ")")
    if tag == "mtable":
        return r"\begin{matrix}" + r" \\ ".join(parts) + r"\end{matrix}"
    if tag == "apply" and parts:
        return _applied(node, parts[0] or children[0].tag or "", parts[1:])
    if tag in ("pi", "infinity"):
        return "π" if tag == "pi" else "∞"
    return (" & " if tag == "mtr" else "").join(parts)


def _fraction(node: LexborNode, above: str, below: str) -> str:
    """Without its bar, a fraction is the inside of a binomial."""
    thickness = node.attrs.sget("linethickness").strip()
    if thickness.startswith("0") and not any(digit in thickness for digit in "123456789"):
        return _braced(rf"{above} \atop {below}")
    return r"\frac" + _braced(above) + _braced(below)


def _applied(node: LexborNode, operator: str, operands: list[str]) -> str:
    """Content markup, such as <apply><plus/>…</apply>."""
    if operator == "divide" and len(operands) == 2:
        return _fraction(node, *operands)
    if operator == "power" and len(operands) == 2:
        return _base(operands[0]) + _scripts("^", operands[1:])
    if operator not in INFIXES:
        return rf"\operatorname{_braced(operator)}({','.join(operands)})"
    sign = INFIXES[operator]
    tex = sign * (len(operands) == 1) + sign.join(operands)
    outer = node.parent and node.parent.tag == "apply" and next(node.parent.iter()).tag
    binds_tighter = outer == "power" or (outer in INFIXES and INFIXES[outer] not in RELATIONS)
    return f"({tex})" if binds_tighter else tex


def _scripts(marks: str, scripts: list[str]) -> str:
    return "".join(marks[at % len(marks)] + _braced(script) for at, script in enumerate(scripts) if script.strip())


def _braced(tex: str) -> str:
    return "{" + tex.strip() + "}"


def _base(tex: str) -> str:
    tex = tex.strip()
    return tex if len(tex) == 1 or tex.isalnum() else _braced(tex)
