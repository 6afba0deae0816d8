"""The tables of Anvia Studio's own store: sessions, runs, logs, traces and pipelines."""
