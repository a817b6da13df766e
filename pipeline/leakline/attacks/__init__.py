"""Analyses beside TVLA: correlation power analysis, the signal-to-noise ratio and Pearson's χ²."""
