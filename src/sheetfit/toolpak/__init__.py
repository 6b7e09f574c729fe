"""The Analysis ToolPak's output: pasted constants, which go stale without a sign.

The folders are the steps of keeping it right: `output`, `inputs`, `recording` and `refitting`.
"""
