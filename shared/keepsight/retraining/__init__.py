"""Adapts the importance models to the clicks of a team's own audience."""
