"""The key: its items, its data, and the right answers for any student's data."""
