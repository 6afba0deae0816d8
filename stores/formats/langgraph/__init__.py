"""LangGraph's checkpoints, as its Python and JS savers write them, and its long-term store."""
