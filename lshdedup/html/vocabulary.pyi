# Those that Python reads. vocabulary.pxd explains them.
PRE: int
MAIN_LANDMARK: int
CODE: int
FORMULA: int
ADDED: int
NOT_CHOSEN: int
IGNORED: int
WATCHED: int
MARK: int
LINK_TARGET: int
MEDIA_TARGET: int
ALT_TARGET: int
WATCHED_FACT: int
PROPERTY_FACT: int
JSON_FACT: int
BUCKET_BITS: int
LONG_HIDDEN: int
