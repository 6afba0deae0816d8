"""Studio's sessions, traces and pipelines."""
