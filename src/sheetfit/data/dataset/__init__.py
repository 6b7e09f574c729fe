"""From the columns that a user names to the variables of an analysis."""
