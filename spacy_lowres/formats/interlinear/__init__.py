"""Interlinear text: Toolbox and FieldWorks."""

# The layers that both formats have a place for.
HOLDS = (
    *("upos", "xpos", "gloss", "morphemes", "morpheme_glosses", "spacing"),
    *("document", "sent_id", "translation", "comments"),
)


def gloss_layers(word_gloss: str | None, morpheme_glosses: str) -> dict[str, str]:
    """A word's glosses by layer. With no line of word glosses, its morphemes' glosses stand in."""
    if word_gloss is None:
        return {"gloss": morpheme_glosses}
    return {"gloss": word_gloss, "morpheme_glosses": morpheme_glosses}
