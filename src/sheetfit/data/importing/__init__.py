"""Opening CSV, .xls, .xlsb and .ods files as new workbooks."""
