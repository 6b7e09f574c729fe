"""Step 4: giving stale regression output new numbers, where it stands."""
