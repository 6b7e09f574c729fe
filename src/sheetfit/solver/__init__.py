"""Solver and Goal Seek: models as Excel saves them, and the methods that solve them."""
