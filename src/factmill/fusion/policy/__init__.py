"""Which fusion function settles which property: the model, its file and its learner."""
