"""The one estimate of how far each source is trusted: from agreement, the knowledge base and gold."""
