"""Scores against a gold corpus, and the experiments and reports that are built on them."""
