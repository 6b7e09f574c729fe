"""Known mistakes. An answer is said to have one only if it accounts for the answer's values."""
