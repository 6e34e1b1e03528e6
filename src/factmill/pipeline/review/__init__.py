"""Review: a person's decisions in a run, and what to ask them next."""
