"""From a query to the chunks that answer it."""
