"""From a failing test to the signals, lines and instructions that cause it."""
