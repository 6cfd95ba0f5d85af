"""Decide which corrections can be merged without losing anyone's work."""

from collections.abc import Iterator, Sequence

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
    if layers.needs_even_tiers:
        for word, cause in uneven_words(edited(old, edits), shown):
            return {}, [not_merged(corrected, cause, word)]
    held = {(name, word): cell for (name, word), cell in edits.items() if is_held(name, layers)}
    titles = ", ".join(
        dict.fromkeys(title_of(name) for name, _ in shown if not is_held(name, layers))
    )
    return held, [not_merged(corrected, f"the source cannot hold {titles}")] if titles else []


def uneven_words(new: Sentence, edits: Edits) -> Iterator[tuple[int, str]]:
    """Yield each edited word with unequal numbers of morphemes and glosses, and a message."""
    names = "morphemes", "morpheme_glosses"
    for word, (morphemes, gloss) in enumerate(zip(*(cells_of(new, n) for n in names), strict=True)):
        is_edited = any((name, word) in edits for name in names)
        if is_edited and morphemes and gloss and not line_up(morphemes, gloss):
            yield word, f"{gloss!r} does not fit {morphemes!r}: each morpheme needs a gloss"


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
