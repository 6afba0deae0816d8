"""The server for a coding agent, which sees every user."""
