"""Loans, investments, securities and depreciation."""
