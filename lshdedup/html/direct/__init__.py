"""Write a page as regular markup in one pass, without building its tree.

On most pages, an HTML parser only ever adds to the end of the tree, so a stack of open elements is enough to write what
lexbor would, in a fraction of its time. A page that needs more, such as one whose misnested tags must be moved, is left
to lexbor, which is also what the tests compare with. Names in SVG stay in lower case, though, and comments after
the body are dropped.
"""
