"""Encoders, the heads that read them, and the one loop that trains them."""
