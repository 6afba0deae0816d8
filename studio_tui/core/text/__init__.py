"""What a piece of text is, each defined once: a date, an identifier, a secret, the same letter."""
