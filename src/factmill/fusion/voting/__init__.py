"""Weighing the rival values of each item, and choosing among them."""
