"""Linking and reconciling in processes of their own, which can be stopped."""
