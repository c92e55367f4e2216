"""The index's database: its lock, its schema and all SQL on it."""
