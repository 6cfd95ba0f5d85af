"""python scripts/show.py MODEL CORPUS: parse the text of the corpus's first sentences."""

import io
import sys
from itertools import islice

import spacy

import spacy_lowres

if isinstance(sys.stdout, io.TextIOWrapper):
    sys.stdout.reconfigure(encoding="utf-8")  # On Windows, a pipe would get a code page.
model, corpus = sys.argv[1:]
for doc in spacy.load(model).pipe(doc.text for doc in islice(spacy_lowres.read(corpus), 3)):
    print(f"\n{doc.text}")
    for token in doc:
        word = f"{token.text:<14}{token.lemma_:<12}{token.pos_ or token.tag_:<7}"
        print(f"{word}{token.dep_:<12}{token.head.text:<14}{token.morph}")
