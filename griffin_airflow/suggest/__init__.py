"""Drafts a first job from a look at the data."""
