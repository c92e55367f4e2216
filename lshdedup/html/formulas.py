"""Replace each formula, however many times the page renders it, by one <math> that holds its TeX as text."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from lshdedup.html.mathml import as_tex

# The elements in which KaTeX, MathJax and MediaWiki keep all the renderings of one formula.
WRAPPER = re.compile(r"(?:^|\s)(?:katex(?:-display)?|mwe-math-element|MathJax(?:_\w+)?|mjx-chtml)(?:\s|$)")
FORMULAS = 'math, script[type^="math/tex"], .math, img.latex, mjx-container'
DELIMITED = re.compile(r"\\\((.*)\\\)|\\\[(.*)\\\]|\$\$(.*)\$\$|(\\begin\{.*\})", re.DOTALL)
STYLED = re.compile(r"\{\\(?:display|text)style\s(.*)\}", re.DOTALL)
COMMENT = re.compile(r"(?<!\\)%.*\n")  # it would swallow the rest once the formula is on one line
RENDERING = re.compile(r"katex-|math|mjx|svg|nobr", re.IGNORECASE)
WRAPPER_DEPTH = 5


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
