"""Widgets that draw only the lines on show, and know nothing of stores."""
