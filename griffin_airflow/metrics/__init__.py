"""Results, their verdicts and their stores."""
