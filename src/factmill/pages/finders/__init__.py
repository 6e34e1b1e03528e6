"""One finder for each kind of block that holds records."""
