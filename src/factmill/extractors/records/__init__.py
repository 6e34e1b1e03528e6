"""Infoboxes, lists, listings and markup, read against the knowledge base."""
