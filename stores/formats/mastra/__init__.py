"""Mastra's threads, messages and memories, on LibSQL and Postgres."""
