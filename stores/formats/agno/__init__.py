"""The sessions, runs and memories of Agno 2 and 3."""
