"""Dynamic arrays: functions that reshape, filter and sort them, and that apply a LAMBDA."""
