"""Measures Kafka topics in rounds, with the batch planner over the messages still in range."""
