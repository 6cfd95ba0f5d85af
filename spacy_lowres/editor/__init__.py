"""The page on which `review` lets a person correct a corpus."""
