"""Studies with people: their records, and the statistics of their answers."""
