"""Replace each formula, however many times the page renders it, by one <math> that holds its TeX as text."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

# The elements in which KaTeX, MathJax and MediaWiki keep all the renderings of one formula.
WRAPPER = re.compile(r"(?:^|\s)(?:katex(?:-display)?|mwe-math-element|MathJax(?:_\w+)?|mjx-chtml)(?:\s|$)")
FORMULAS = 'math, script[type^="math/tex"], .math, img.latex, mjx-container'
DELIMITED = re.compile(r"\\\((.*)\\\)|\\\[(.*)\\\]|\$\$(.*)\$\$|(\\begin\{.*\})", re.DOTALL)
STYLED = re.compile(r"\{\\(?:display|text)style\s(.*)\}", re.DOTALL)
COMMENT = re.compile(r"(?<!\\)%.*\n")  # it would swallow the rest once the formula is on one line
RENDERING = re.compile(r"katex-|math|mjx|svg|nobr", re.IGNORECASE)
WRAPPER_DEPTH = 5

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


def write_formulas_once(tree: LexborHTMLParser) -> None:
    for node in tree.css(FORMULAS):
        if node.parent is None:  # it was a part of a formula that is already written
            continue
        tex, on_own_line, renderings = _read(node)
        tex = COMMENT.sub(" ", tex).strip()
        if styled := STYLED.fullmatch(tex):
            tex = styled[1].strip()
        if not tex:
            continue
        formula = tree.create_node("math")
        formula.insert_child(tex)
        if on_own_line:
            line = tree.create_node("div")
            line.insert_child(formula, move=True)
            formula = line
        renderings[0].insert_before(formula, move=True)
        for rendering in renderings:
            rendering.decompose()


def _read(node: LexborNode) -> tuple[str, bool, list[LexborNode]]:
    """A formula's TeX or "", whether it has a line of its own, and the nodes that show it."""
    if node.tag == "math":
        wrapper = _wrapper_of(node)
        if (source := _source_after(wrapper)) is not None:
            return _read(source)
        annotation = node.css_first('annotation[encoding*="tex" i]:not([encoding^="text" i])')
        tex = (annotation and annotation.text()) or node.attrs.sget("alttext") or as_tex(node)
        return tex, node.attrs.sget("display") == "block", [wrapper]
    if node.tag == "script":
        renderings, before = [node], node.prev
        while before is not None and (_is_wrapper(before) or before.is_empty_text_node):
            renderings += [before] if before.is_element_node else []
            before = before.prev
        return node.text(), "display" in node.attrs.sget("type"), renderings
    if node.tag == "mjx-container":  # before MathJax 4, only the <math> within it tells the formula
        source = node.css_first('mjx-math[data-latex], [data-mml-node="math"][data-latex]')
        return source.attrs.sget("data-latex") if source else "", node.attrs.sget("display") == "true", [node]
    if node.tag == "img":
        return node.attrs.sget("alt"), False, [node]
    child = node.first_child
    if child is not None and child.next is None and child.is_text_node:
        if found := DELIMITED.fullmatch(child.text().strip()):
            return found[found.lastindex or 0], found.lastindex != 1, [child]
    elif node.tag == "div" and not node.text().strip() and len(pictures := node.css("img")) == 1:
        return pictures[0].attrs.sget("alt"), True, pictures
    return "", False, []


def _is_wrapper(node: LexborNode) -> bool:
    return node.is_element_node and (node.tag == "mjx-container" or bool(WRAPPER.search(node.attrs.sget("class"))))


def _wrapper_of(math: LexborNode) -> LexborNode:
    """The outermost wrapper that holds only renderings of this formula."""
    wrapper = inner = math
    for _ in range(WRAPPER_DEPTH):
        if (around := inner.parent) is None:
            break
        if not all(child.mem_id == inner.mem_id or _is_rendering(child) for child in around.iter(include_text=True)):
            break
        wrapper, inner = around if _is_wrapper(around) else wrapper, around
    return wrapper


def _is_rendering(node: LexborNode) -> bool:
    if not node.is_element_node:
        return node.is_comment_node or node.is_empty_text_node
    if node.tag == "math" or "katex" in node.attrs.sget("class").split():  # another formula
        return False
    names = f"{node.tag} {node.attrs.sget('class')}"
    return node.tag == "img" or node.attrs.sget("aria-hidden") == "true" or bool(RENDERING.search(names))


def _source_after(wrapper: LexborNode) -> LexborNode | None:
    """The script in which MathJax 2 keeps the TeX of what it has rendered."""
    after = wrapper.next
    if after is not None and after.is_empty_text_node:
        after = after.next
    is_source = after is not None and after.tag == "script" and after.attrs.sget("type").startswith("math/tex")
    return after if is_source and _is_wrapper(wrapper) else None


def as_tex(node: LexborNode, depth: int = 0) -> str:
    """MathML as TeX, with its symbols left as they are."""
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
