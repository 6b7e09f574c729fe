"""What a person types into a cell: formulas, numbers and dates, in any language."""
