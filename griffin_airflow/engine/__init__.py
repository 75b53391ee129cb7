"""Turns a job and its windows into measurements, on Spark."""
