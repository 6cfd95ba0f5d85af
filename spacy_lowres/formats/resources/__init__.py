"""Files that are no corpus: coarse maps, lexicons and rules."""
