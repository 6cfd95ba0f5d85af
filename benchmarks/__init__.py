"""Measurements on public corpora. They are not tests, and CI does not run them."""
