"""Text functions, and number formats."""
