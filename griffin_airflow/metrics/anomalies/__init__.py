"""Judges a metric against its own history."""
