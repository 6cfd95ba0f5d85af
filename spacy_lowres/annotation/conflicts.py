"""Decide which corrections can be merged without losing anyone's work."""

from collections.abc import Sequence

from ..core.errors import Fault
from ..formats.digests import digest_of, source_digests
from ..formats.faults import in_sentence
from ..formats.sentence import Sentence
from ..glossing.tiers import line_up
from .contradictions import fault_at
from .corrections import (
    Edits,
    SourceLayers,
    cells_of,
    edited,
    is_held,
    listed,
    replaces_work,
    title_of,
)


def not_merged(corrected: Sentence, cause: str, word: int = 0) -> Fault:
    path, line, _ = fault_at(corrected, word, "")
    return Fault(path, line, cause + in_sentence(corrected.value("sent_id")))


def allowed_edits(
    edits: Edits, old: Sentence, corrected: Sentence, layers: SourceLayers, *, force: bool
) -> tuple[Edits, list[Fault]]:
    """Return the edits that are safe and that the source can hold, and the reasons for the rest."""
    if not (shown := listed(edits)):
        return {}, []
    digests = source_digests(corrected)
    if digests and digest_of(old) not in digests:
        if digest_of(edited(old, edits)) in digests:  # Only the source has changed.
            return {}, []
        path, line, _ = fault_at(old, 0, "")
        cause = f"it was changed both here and in the source, at {path}, line {line}"
        return {}, [not_merged(corrected, cause, next(iter(shown))[1])]
    if not (digests or force):
        for (name, word), cell in shown.items():
            if replaces_work(old, name, word, cell):
                cause = (
                    f"{cell!r} would replace the {name} {cells_of(old, name)[word]!r}, and no "
                    "digest shows that the source is as it was. Add --force to replace it"
                )
                return {}, [not_merged(corrected, cause, word)]
    if layers.needs_even_tiers and (fault := _uneven_word(edited(old, edits), shown, corrected)):
        return {}, [fault]
    held = {(name, word): cell for (name, word), cell in edits.items() if is_held(name, layers)}
    titles = ", ".join(
        dict.fromkeys(title_of(name) for name, _ in shown if not is_held(name, layers))
    )
    return held, [not_merged(corrected, f"the source cannot hold {titles}")] if titles else []


def _uneven_word(new: Sentence, edits: Edits, corrected: Sentence) -> Fault | None:
    """The first edited word that is left with unequal numbers of morphemes and glosses."""
    names = "morphemes", "morpheme_glosses"
    for word, (morphemes, gloss) in enumerate(zip(*(cells_of(new, n) for n in names), strict=True)):
        is_edited = any((name, word) in edits for name in names)
        if is_edited and morphemes and gloss and not line_up(morphemes, gloss):
            cause = f"{gloss!r} does not fit {morphemes!r}: each morpheme needs a gloss"
            return not_merged(corrected, cause, word)
    return None


def agreed_edits(proposals: Sequence[tuple[Sentence, Edits]]) -> tuple[Edits, list[Fault]]:
    """Return all the edits to one sentence, or none and the reason if two corrections disagree."""
    edits: Edits = {}
    for corrected, own in proposals:
        for (name, word), cell in listed(own).items():
            if edits.get((name, word), cell) != cell:
                first = next(sentence for sentence, each in proposals if (name, word) in each)
                path, line, _ = fault_at(first, word, "")
                cause = (
                    f"its {name} is {cell!r} here, but {edits[name, word]!r} at {path}, line {line}"
                )
                return {}, [not_merged(corrected, cause, word)]
        edits |= own
    return edits, []
