"""How pictures weigh against words."""

from lshdedup.sketches.evidence.page cimport PICTURE_WORDS  # no-cython-lint


cdef enum:
    MOST_PICTURES = 8  # more pictures weigh no more
    CAPTION_WORDS = 30  # a shorter text is only a caption or a notice, and cannot outweigh a title or its link
