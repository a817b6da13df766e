"""Runs firmware on Spike, and counts the instructions that it retires."""
