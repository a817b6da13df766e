"""What the commands do. ``cli/`` prints it, and ``leakline`` offers it to Python."""
