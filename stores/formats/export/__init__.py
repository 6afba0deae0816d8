"""The file that `export --format json` writes."""
