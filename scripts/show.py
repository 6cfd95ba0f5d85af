"""python scripts/show.py MODEL CORPUS: parse the text of the corpus's first sentence."""

import sys

import spacy

import spacy_lowres

model, corpus = sys.argv[1:]
doc = spacy.load(model)(next(spacy_lowres.read(corpus)).text)
print(doc.text)
for token in doc:
    tag = token.pos_ or token.tag_
    print(
        f"{token.text:<14}{token.lemma_:<12}{tag:<7}{token.dep_:<12}{token.head.text:<14}{token.morph}"
    )
