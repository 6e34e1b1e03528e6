"""Records against the knowledge base: which entity, which class, which property."""
