"""Step 1: finding the ToolPak's output by its numbers."""
