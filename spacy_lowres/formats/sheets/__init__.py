"""Sheets with a word a row: CSV, TSV and Excel workbooks."""
