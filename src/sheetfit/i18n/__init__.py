"""Languages: their conventions, and everything that sheetfit says in them."""
