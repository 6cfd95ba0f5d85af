"""Tokens, multiword tokens and sentences, learned from a corpus."""
