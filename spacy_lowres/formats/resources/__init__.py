"""Input files other than corpora: coarse tag maps, lexicons and rules."""
