"""The parts that hold a workbook's content: its sheets, names, texts, styles and links."""
