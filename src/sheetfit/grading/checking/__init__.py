"""Reaching a verdict on each item of one submission. Start with marker.py."""
