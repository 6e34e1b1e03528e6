"""A spreadsheet as a knowledge base: a sheet is a class, a row an entity and a header a property."""
