"""Drives a peripheral by reads and writes of its registers."""
