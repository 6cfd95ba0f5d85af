"""Commands on corpora: annotate, suggest, audit, check, convert and combine."""
