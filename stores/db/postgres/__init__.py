"""PostgreSQL, read in short read-only transactions."""
