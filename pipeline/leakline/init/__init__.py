"""Writes a first manifest for a design, from its ports and from trial runs."""
