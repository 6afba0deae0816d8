"""The recall index: a SQLite file of our own."""
