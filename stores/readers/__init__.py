"""From what a store holds to conversations and records."""
