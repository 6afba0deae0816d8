"""Table layouts and the queries over them."""
