"""Tagsets, CRFs, correction rules, chunking and lemmatization."""
