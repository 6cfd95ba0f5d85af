from pathlib import Path

import pytest

from spacy_lowres.editor.corpus import Corpus
from spacy_lowres.editor.raw_text import untrained_pipeline
from spacy_lowres.editor.session import Session


@pytest.fixture
def opened():
    """Start a session on a file or folder."""

    def start(path, nlp=None, *, output=None, training=None, **reading):
        return Session(
            Corpus(Path(path), output, reading, nlp or untrained_pipeline()), nlp, training
        )

    return start


@pytest.fixture
def unannotated(conllu):
    return conllu("new.conllu", "Ibu membeli ikan di pasar .", "Ayah tidur .", "Adik makan nasi .")


@pytest.fixture
def treebank(conllu):
    return conllu(
        "gold.conllu",
        "Ibu/NOUN/2/nsubj membeli/VERB/0/root ikan/NOUN/2/obj",
        "Ayah/NOUN/2/nsubj tidur/VERB/0/root",
    )
