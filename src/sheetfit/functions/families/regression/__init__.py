"""Regression: lines through pairs of values, and least squares on several predictors."""
