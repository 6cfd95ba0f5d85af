"""The spaCy components: each reads Docs, calls an algorithm and writes the result back."""
