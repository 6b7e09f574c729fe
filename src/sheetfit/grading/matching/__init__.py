"""Where a submission has the key's data, its given numbers and its answers."""
