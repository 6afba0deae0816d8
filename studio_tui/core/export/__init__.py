"""Writing conversations to files, whole or redacted."""
