"""What the page is sent. `page/types.d.ts` describes the same values."""

from collections import Counter
from typing import Any
from unicodedata import bidirectional

from ..annotation.corrections import TAG, cells_of
from .drafts import layers_of
from .listing import Listing
from .session import Session

_TITLES = {
    "morphemes": "Morphemes",
    "morpheme_glosses": "Glosses",
    "morpheme_tags": "Morpheme tags",
    "gloss": "Word gloss",
    "lemma": "Lemma",
    TAG: "Tag",
    "upos": "UPOS",
    "xpos": "XPOS",
    "feats": "Features",
    "head": "Head",
    "deprel": "Relation",
    "chunk": "Chunk",
}


def sentence_view(session: Session, position: int) -> dict[str, Any]:
    position = min(position, len(session.corpus.entries) - 1)
    entry = session.corpus.entries[position]
    [shown], held = session.shown([entry]), entry.file.source.held
    sentence, guesses = shown.sentence, shown.guesses
    layers = [
        {
            "name": name,
            "title": _TITLES[name],
            "cells": [
                {"value": value, "isGuess": (name, i) in guesses, "prob": guesses.get((name, i))}
                for i, value in enumerate(cells_of(sentence, name))
            ],
        }
        for name in layers_of(sentence, session.layers_for(entry))
    ]
    return {
        "position": position,
        "key": entry.key,
        "generation": session.generation,
        "file": entry.file.path.name,
        "id": sentence.value("sent_id"),
        "state": session.state_of(entry),
        "direction": _direction("".join(sentence.forms)),
        "forms": sentence.forms,
        "tokens": [token._asdict() for token in sentence.tokens()],
        "translation": sentence.value("translation"),
        "layers": layers,
        "canRestructure": entry.file.can_restructure(sentence),
        "multiwords": ("usual" if session.has_multiwords else "allowed")
        if "multiwords" in held
        else "none",
    }


def _direction(text: str) -> str:
    """The direction of most letters. The first one alone may be that of a foreign name."""
    kinds = Counter(map(bidirectional, text))
    return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] else "ltr"


def status_view(session: Session, listing: Listing) -> dict[str, Any]:
    corpus, counts = session.corpus, listing.counts()
    return {
        "name": corpus.path.resolve().name,
        "revision": corpus.revision,
        "generation": session.generation,
        "hasModel": session.nlp is not None,
        "counts": {state: counts[state] for state in ("done", "open", "edited")},
        "unranked": listing.n_unranked,
        "changedFiles": [file.path.name for file in corpus.files if file.seems_changed()],
        "layers": [
            {"name": name, "title": _TITLES[name], "isShown": name in session.layers}
            for name in session.held
        ],
        "training": session.retraining.progress._asdict(),
    }
