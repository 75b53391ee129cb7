"""Tasks that wait for results."""
