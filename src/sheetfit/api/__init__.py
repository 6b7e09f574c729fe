"""The Python interface: workbooks, and functions of arrays."""
