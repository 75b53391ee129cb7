"""Tells which of a user's settings for Spark, Hadoop or Kafka hold a secret."""

import re

LOGIN = re.compile(r"(?<=://)[^/@:]*:[^/]*@")
"""The `user:password@` of a URL."""
# Kubernetes' `secretKeyRef` and `secrets` only name one.
_NAME = re.compile(
    r"^(?!.*\.(secretkeyref|secrets)\.).*"
    r"(password|secret|jaas\.config|keystore\.key|account\.key|(token|credential)$)"
)
_ASSIGNMENT = re.compile(r"(password|pwd|secret|secret\.key|token|\bsig)=", re.IGNORECASE)


def is_secret(name: str, value: str = "") -> bool:
    return bool(_NAME.match(name.lower()) or _ASSIGNMENT.search(value) or LOGIN.search(value))
