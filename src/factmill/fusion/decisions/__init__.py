"""A person's decisions on facts: what they cover, what they teach, and how they prevail."""
