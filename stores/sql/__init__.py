"""Conversations in tables, whatever their layout and database. Each query is written once."""
