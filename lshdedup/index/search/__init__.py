"""The search tables that are derived from the database: building them, keeping them fresh, and queries."""
