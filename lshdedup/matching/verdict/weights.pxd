"""How pictures weigh against words."""

cdef enum:
    PICTURE_WORDS = 100  # what a picture or a player weighs
    MOST_PICTURES = 8  # more pictures weigh no more
    CAPTION_WORDS = 30  # a shorter text is only a caption or a notice, and cannot outweigh a title or its link
