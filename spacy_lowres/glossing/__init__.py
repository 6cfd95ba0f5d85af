"""Morphemes and their glosses, predicted from a word, its neighbours and the translation."""
