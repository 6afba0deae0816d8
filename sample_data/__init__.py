"""The sample data behind `--demo`, and builders for Anvia stores. Every person and shop in it is invented."""
