"""Wikibase's data model."""
