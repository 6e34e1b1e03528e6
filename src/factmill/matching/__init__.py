"""Records against the knowledge base: which entity, which class and which property."""
