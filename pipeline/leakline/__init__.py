"""leakline: power side-channel assessment of RTL."""
