"""`complete`: reading a half-done regression sheet, and filling the blanks its labels ask for."""
