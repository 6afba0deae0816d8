"""Finding text in every source."""
