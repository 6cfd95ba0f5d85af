"""Interlinear text: Toolbox, FieldWorks and ELAN."""

# The layers that all three formats have a place for.
HOLDS = (
    *("upos", "xpos", "gloss", "morphemes", "morpheme_glosses", "morpheme_tags", "spacing"),
    *("document", "sent_id", "translation", "comments"),
)
FLEXTEXT_HOLDS = (*HOLDS, "morpheme_entries")
