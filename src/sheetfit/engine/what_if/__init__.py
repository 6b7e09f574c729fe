"""Scenarios: a model's results for many sets of inputs, and the data tables that show them."""
