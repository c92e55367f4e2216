"""The index on disk: its database, the search tables that are derived from it, and the ways in and out."""
