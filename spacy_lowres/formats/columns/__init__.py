"""Text files of words and tags: CoNLL, columns, vertical files, tagged text and SSF."""
