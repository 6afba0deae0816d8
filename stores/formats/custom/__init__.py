"""A store of the user's own, read through its inspector."""
