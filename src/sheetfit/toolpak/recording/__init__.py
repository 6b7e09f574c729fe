"""Step 3: recording those inputs, and judging whether the output still matches them."""
