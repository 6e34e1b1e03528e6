"""Spreadsheets: workbooks as input tables, and any spreadsheet as sheets of cells."""
