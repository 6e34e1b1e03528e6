"""Facts from sentences, in ways of saying them that the knowledge base teaches."""
