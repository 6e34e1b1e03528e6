"""What a page shows: visible text, tables, blocks, markup and prose."""
