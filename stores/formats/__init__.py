"""One folder for each way of storing conversations."""
