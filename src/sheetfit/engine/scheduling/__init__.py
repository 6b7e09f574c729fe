"""The order in which pending cells are calculated."""
