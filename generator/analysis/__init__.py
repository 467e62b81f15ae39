"""Rounds, totals, findings and comparison: pure functions of the model."""
