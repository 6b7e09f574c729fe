"""Solver's Answer and Sensitivity reports, which record one solution and so hold constants."""
