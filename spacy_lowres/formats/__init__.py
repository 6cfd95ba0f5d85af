"""Files as sentences. `registry.py` lists the formats."""
