"""Replace each formula, however many times the page renders it, by one <math> that holds its TeX as text."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

# The elements in which KaTeX, MathJax and MediaWiki keep all the renderings of one formula.
WRAPPER = re.compile(r"(?:^|\s)(?:katex(?:-display)?|mwe-math-element|MathJax(?:_\w+)?|mjx-chtml)(?:\s|$)")
FORMULAS = 'math, script[type^="math/tex"], .math, img.latex'
DELIMITED = re.compile(r"\\\((.*)\\\)|\\\[(.*)\\\]|\$\$(.*)\$\$|(\\begin\{.*\})", re.DOTALL)
STYLED = re.compile(r"\{\\(?:display|text)style\s(.*)\}", re.DOTALL)
COMMENT = re.compile(r"(?<!\\)%.*\n")  # it would swallow the rest once the formula is on one line
# How MathML's elements are written, given their children.
PATTERNS = {
    "msup": "{}^{}",
    "msub": "{}_{}",
    "msubsup": "{}_{}^{}",
    "mover": "{}^{}",
    "munder": "{}_{}",
    "munderover": "{}_{}^{}",
}
INVISIBLE = dict.fromkeys(range(0x2061, 0x2065))  # MathML's signs for applying and multiplying
WRAPPER_DEPTH = 5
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
        tex = (annotation and annotation.text()) or node.attrs.sget("alttext") or _as_tex(node, 0)
        return tex, node.attrs.sget("display") == "block", [wrapper]
    if node.tag == "script":
        renderings, before = [node], node.prev
        while before is not None and (_is_wrapper(before) or before.is_empty_text_node):
            renderings += [before] if before.is_element_node else []
            before = before.prev
        return node.text(), "display" in node.attrs.sget("type"), renderings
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
    wrapper, around = math, math.parent
    for _ in range(WRAPPER_DEPTH):
        if around is None:
            break
        if _is_wrapper(around):
            wrapper = around
        around = around.parent
    return wrapper


def _source_after(wrapper: LexborNode) -> LexborNode | None:
    """The script in which MathJax 2 keeps the TeX of what it has rendered."""
    after = wrapper.next
    if after is not None and after.is_empty_text_node:
        after = after.next
    is_source = after is not None and after.tag == "script" and after.attrs.sget("type").startswith("math/tex")
    return after if is_source and _is_wrapper(wrapper) else None


def _as_tex(node: LexborNode, depth: int) -> str:
    """MathML as TeX, with its symbols left as they are."""
    tag = node.tag
    if tag in ("annotation", "annotation-xml", "mphantom") or node.is_comment_node:
        return ""
    if node.is_text_node or tag in ("mi", "mn", "mo", "mtext", "ms") or depth > MOST_DEPTH:
        text = node.text().translate(INVISIBLE)
        text = text if tag == "mtext" else text.strip()
        return f" {text} " if tag == "mi" and len(text) > 1 else text.replace("{", r"\{").replace("}", r"\}")
    parts = [_as_tex(child, depth + 1) for child in node.iter(include_text=True, skip_empty=True)]
    if tag in PATTERNS and len(parts) == PATTERNS[tag].count("{"):
        parts = [part.strip() for part in parts]
        return PATTERNS[tag].format(parts[0] if len(parts[0]) == 1 else _group(parts[0]), *map(_braced, parts[1:]))
    if tag == "mfrac" and len(parts) == 2:
        return r"\frac" + "".join(map(_braced, parts))
    if tag == "mroot" and len(parts) == 2:
        return rf"\sqrt[{parts[1]}]{_braced(parts[0])}"
    if tag == "msqrt":
        return r"\sqrt" + _braced("".join(parts))
    if tag == "mfenced":
        return node.attrs.sget("open", "(") + ",".join(parts) + node.attrs.sget("close", ")")
    if tag == "mtable":
        return r"\begin{matrix}" + r" \\ ".join(parts) + r"\end{matrix}"
    return (" & " if tag == "mtr" else "").join(parts)


def _braced(tex: str) -> str:
    return "{" + tex.strip() + "}"


def _group(tex: str) -> str:
    return tex if tex.isalnum() else _braced(tex)
