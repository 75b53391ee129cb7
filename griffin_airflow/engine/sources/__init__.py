"""Reads a job's sources, each for just the windows in hand."""
