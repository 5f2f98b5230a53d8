"""Measures speed and quality beside the peers."""
