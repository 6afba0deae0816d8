"""Writes stores as other frameworks do, from one script of chats. Tests and benchmarks share it."""
