"""Files, folders, dumps and Pages, as one stream of records. A worker needs only source.py, and loads no reader."""
