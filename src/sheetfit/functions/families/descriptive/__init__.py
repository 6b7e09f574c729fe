"""Descriptive statistics: the centre, spread, shape and order of a sample."""
