"""How a similarity was found."""

cpdef enum:
    EXACT = 1  # on the evidence of both pages
    CORRECTED = 2  # a template or a cross-check has changed it
