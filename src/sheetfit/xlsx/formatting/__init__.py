"""How a sheet looks: cell styles, merged cells, conditional formats and frozen panes."""
