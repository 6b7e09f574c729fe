"""Excel tables: their parts, headers, calculated columns and totals rows."""
