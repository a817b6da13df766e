"""Fixed-versus-random TVLA. docs/leakage.md gives the method."""
