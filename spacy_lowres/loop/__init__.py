"""The annotation loop: check a corpus, choose what to annotate next, and find likely errors."""
