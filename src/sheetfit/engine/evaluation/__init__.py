"""Compiling a formula, and evaluating it for a batch of cells."""
