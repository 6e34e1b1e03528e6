"""The project file, the stages of a run, its jobs and its results."""
