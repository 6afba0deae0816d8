"""SQLite, read so that no commit of the agent can fail."""
