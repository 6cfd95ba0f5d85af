"""Dependency parsers, and ways to combine them into one tree."""
