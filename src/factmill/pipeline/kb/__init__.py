"""Building a knowledge base from inputs that have to be read first."""
