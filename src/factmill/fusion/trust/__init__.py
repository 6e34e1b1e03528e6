"""How far each source is trusted, so that a confidence of 0.9 is right nine times in ten."""
