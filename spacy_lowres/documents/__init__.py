"""Layers on a Doc: given and predicted cells, source records, and files as Docs."""
