"""Tasks that measure a job or publish its metrics."""
