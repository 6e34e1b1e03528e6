"""Sieve: its XML files and its policy learner (SieveFPL). Nothing else in fusion depends on it."""
