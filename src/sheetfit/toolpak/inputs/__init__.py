"""Step 2: finding the columns that a piece of output was made from."""
