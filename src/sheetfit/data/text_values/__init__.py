"""Numbers and dates that are spelled as text."""
