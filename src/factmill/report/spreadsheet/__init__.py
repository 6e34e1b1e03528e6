"""`export --table`: one row an entity, with the blanks filled and the new entities after."""
