"""What a workbook holds, whether it is the key or a submission, and how it answers to changes."""
