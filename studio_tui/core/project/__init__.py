"""The agents, the configuration, and the sources of memory that follow from them."""
