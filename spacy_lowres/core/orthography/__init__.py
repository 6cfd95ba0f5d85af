"""Restore words to the spelling that a corpus uses, so that no algorithm sees any other."""
