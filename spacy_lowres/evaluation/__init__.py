"""Scores against a gold corpus."""
