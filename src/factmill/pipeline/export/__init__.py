"""Writing a run out: what is chosen, and the formats."""
