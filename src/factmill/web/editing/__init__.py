"""What the workbench does to a project: decisions, its rules and wrappers, and running it again."""
