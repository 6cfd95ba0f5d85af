"""Tagsets, CRF features, training and decoding."""
