"""A report on a worksheet: placing it, writing it and keeping it up to date."""
