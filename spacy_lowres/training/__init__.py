"""`train`: presets, extra data, and starting from an earlier model."""
