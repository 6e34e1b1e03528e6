"""Metrics: scores for claims, computed from their provenance. Native policies and Sieve files share them."""
