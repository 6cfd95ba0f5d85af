"""Write Toolbox text. A record from a Toolbox file is patched; any other is laid out anew."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import Any

from ...core.words import BLANK, is_punctuation
from ..losses import Losses
from ..morphemes import with_gaps
from ..notes import languages_left_out, note_of
from ..original_lines import check_unspaced, first_source, original_lines, write_like_source
from ..sentence import NO_SPACE_AFTER, Sentence, one_line, sentence_id
from ..skipped import blocks_with_skipped
from ..spooled_corpus import check_same_words, spool_corpus
from ..touching_punctuation import can_touch
from .toolbox_cells import TierPlan
from .toolbox_patching import patched_bundle
from .toolbox_reader import MARKERS, TOOLBOX_RULER, headings
from .toolbox_record import TAG_ROLES, AlignedBundle, aligned_bundles, fields_of, tokens_of
from .toolbox_translations import with_translation_patched

_NEW_MARKERS = {role: markers[0] for role, markers in MARKERS.items()}
_NEW_HEADER = ["\\_sh v3.0  400  Text", ""]
_NEW_LAYOUT: dict[str, Any] = {"markers": _NEW_MARKERS, "ruler": TOOLBOX_RULER, "is_aligned": True}
# A word with its punctuation: the forms that are written as one, and the index of the word.
_Group = tuple[slice, int]
# For each role, a cell for each of a sentence's words and marks.
_Cells = Mapping[str, list[str]]


def write_toolbox(sentences: Iterable[Sentence], path: Path, losses: Losses) -> None:
    with spool_corpus(sentences, losses) as corpus:
        source, plan = first_source(corpus, "toolbox"), TierPlan(corpus)
        layout = source or _NEW_LAYOUT
        markers = _NEW_MARKERS | layout.get("spare_markers", {}) | plan.markers | layout["markers"]
        has_records = "sentence" in layout["markers"] or "sent_id" in corpus.layers

        def lines(sentence: Sentence, number: int) -> list[str]:
            name = str(number) if has_records else BLANK
            check_unspaced(sentence.forms, "toolbox", " \xa0\t\r\n")
            if sentence.format == "toolbox":
                if _has_markers(sentence, plan.markers | layout["markers"]):
                    return _patched_record(sentence, plan, name, markers, losses)
                losses.note_rebuilt(sentence)
            cells = plan.cells(sentence)
            return _new_record(sentence, cells, name, layout | {"markers": markers}, losses)

        blocks = blocks_with_skipped(corpus, lines, "toolbox")
        write_like_source(path, chain([list(source.get("header", _NEW_HEADER))], blocks), source)


def _has_markers(sentence: Sentence, markers: Mapping[str, str]) -> bool:
    """Whether a sentence's source lines mean the same in a file with these markers."""
    pairs = sentence.source["markers"].items()
    return all(markers.get(role, marker) == marker for role, marker in pairs)


def _patched_record(
    sentence: Sentence, plan: TierPlan, number: str, markers: Mapping[str, str], losses: Losses
) -> list[str]:
    """The sentence's source lines, with its present tiers, translation, id and text heading.

    number: the id to give it if the output has records and its own file had none.
    """
    lines, own_markers = original_lines(sentence), sentence.source["markers"]
    # A marker that is new to the record must not give a role to a field that had none.
    fields = fields_of(list(enumerate(lines)))
    taken = {field.marker for field in fields}
    spare = sentence.source.get("spare_markers", {})
    added = {role: spare.get(role, f"new{m}") if m in taken else m for role, m in markers.items()}
    layout = sentence.source | {"markers": added | own_markers}
    bundles = aligned_bundles(fields, layout)
    tokens, places = tokens_of(bundles), list(range(len(sentence)))
    if [word.text for bundle in bundles for word in bundle.words] != sentence.forms:
        check_same_words(sentence, [form for pieces, _ in tokens for form in pieces])
        starts = accumulate((len(pieces) for pieces, _ in tokens), initial=0)
        places = [start + place for start, (_, place) in zip(starts, tokens, strict=False)]
    cells = _of_words(plan.cells(sentence), places, losses)
    cells = plan.fitted(cells, bundles, sentence.source)
    lines, has_same_words = _with_cells(lines, bundles, cells, tokens, layout, losses)
    if not has_same_words:
        losses.add("whether some marks are letters or punctuation")
    if "spare_markers" in layout:  # A Doc from an earlier release may lack its translation.
        lines = with_translation_patched(lines, sentence, layout["markers"])

    # The headings stand above all the changed lines, so their places still hold.
    above, name = headings(fields, own_markers), sentence.value("sent_id")
    if (heading := above.get("sentence")) and name and name != sentence_id(heading.text):
        lines[heading.start : heading.end] = [f"\\{heading.marker} {name}"]
    elif not heading and (name := name or number * ("sentence" not in own_markers)):
        lines.insert(bundles[0].fields[0].start, f"\\{markers['sentence']} {name}")
    return lines if "document" in above else [*_text_heading(sentence, markers), *lines]


def _of_words(cells: _Cells, places: Sequence[int], losses: Losses) -> dict[str, list[str]]:
    """The cells of the words at these places. The punctuation that touches them has no column."""
    kept = {role: [own[i] for i in places] for role, own in cells.items()}
    for role, own in cells.items():
        if len(own) > len(places) and _n_filled(kept[role]) < _n_filled(own):
            kind = "tags" if role in TAG_ROLES else "glosses and morphemes"
            losses.add(f"the {kind} of punctuation that touches a word")
    return kept


def _n_filled(cells: Iterable[str]) -> int:
    return sum(bool(with_gaps(cell)) for cell in cells)


def _with_cells(
    lines: list[str],
    bundles: Sequence[AlignedBundle],
    cells: _Cells,
    tokens: Sequence[tuple[list[str], int]],
    layout: Mapping[str, Any],
    losses: Losses,
) -> tuple[list[str], bool]:
    """Patch a block's bundles. Also return whether its words will be parted as `tokens` are."""
    spans = list(pairwise(accumulate((len(bundle.words) for bundle in bundles), initial=0)))
    patched = list(lines)
    for bundle, (start, end) in reversed(list(zip(bundles, spans, strict=True))):
        own = {role: tier[start:end] for role, tier in cells.items()}
        if new := patched_bundle(lines, bundle, own, layout, losses):
            patched[bundle.fields[0].start : bundle.fields[-1].end] = new
    if all(len(pieces) == 1 and pieces[0].isalnum() for pieces, _ in tokens):
        return patched, True
    # New morphemes may change whether a mark is taken for a letter.
    bundles = _bundles(patched, layout) if patched != lines else bundles
    if (found := tokens_of(bundles)) == tokens:
        return patched, True
    for bundle, (start, end) in reversed(list(zip(bundles, spans, strict=True))):
        pairs = zip(tokens[start:end], found[start:end], strict=True)
        if whole := " ".join(dict.fromkeys(own[0][own[1]] for own, other in pairs if own != other)):
            if tier := bundle.tier("whole"):
                patched[tier.end - 1] += f" {whole}"
            else:
                place = max(field.end for field in bundle.aligned_tiers())
                patched.insert(place, f"\\{layout['markers']['whole']} {whole}")
    return patched, tokens_of(_bundles(patched, layout)) == tokens


def _bundles(lines: list[str], layout: Mapping[str, Any]) -> list[AlignedBundle]:
    return aligned_bundles(fields_of(list(enumerate(lines))), layout)


def _text_heading(sentence: Sentence, markers: Mapping[str, str]) -> list[str]:
    return [f"\\{markers['document']} {name}".rstrip() for name in sentence.values("document")]


def _new_record(
    sentence: Sentence, cells: _Cells, number: str, layout: Mapping[str, Any], losses: Losses
) -> list[str]:
    markers = layout["markers"]
    lines = _text_heading(sentence, markers)
    if number:
        lines.append(f"\\{markers['sentence']} {sentence.value('sent_id') or number}")
    lines += _new_bundle(sentence, cells, layout, losses)
    if translation := one_line(sentence.value("translation")):
        lines.append(f"\\{markers['translation']} {translation}")
    lines += [f"\\{markers['note']} {note_of(comment)}" for comment in sentence.values("comments")]
    losses.add(*languages_left_out(sentence))
    return [*lines, BLANK]


def _new_bundle(
    sentence: Sentence, cells: _Cells, layout: Mapping[str, Any], losses: Losses
) -> list[str]:
    """Lay out the tiers. Punctuation touches its word wherever that can be read back."""
    forms = sentence.forms
    # Punctuation that a corpus has tagged needs its own column. In raw text, it loses its tag.
    kept = [own for role, own in cells.items() if sentence.format or role not in TAG_ROLES]
    is_annotated = [bool(_n_filled(row)) for row in zip(*kept, strict=True)]

    def laid_out(groups: Sequence[_Group]) -> tuple[list[str], bool]:
        tokens = [(forms[span], word - span.start) for span, word in groups]
        words = " ".join("".join(pieces) for pieces, _ in tokens)
        lines = [f"\\{layout['markers']['word']} {words}"]
        own = _of_words(cells, [word for _, word in groups], losses)
        return _with_cells(lines, _bundles(lines, layout), own, tokens, layout, losses)

    lines, has_same_words = laid_out(_touching_groups(sentence, is_annotated, losses))
    if has_same_words:
        return lines
    losses.add("spacing")  # A mark is a letter in one place and punctuation in another.
    return laid_out(_ungrouped(range(len(forms))))[0]


def _touching_groups(
    sentence: Sentence, is_annotated: Sequence[bool], losses: Losses
) -> list[_Group]:
    """Group each word with the punctuation that touches it and has no annotation of its own."""
    forms, misc = sentence.forms, sentence.cells["misc"]
    groups: list[_Group] = []
    start = 0
    for end in range(1, len(forms) + 1):
        if end < len(forms) and NO_SPACE_AFTER in misc[end - 1].split("|"):
            continue
        words = [i for i in range(start, end) if is_annotated[i] or not is_punctuation(forms[i])]
        run = _group_run(words, range(start, end), forms)
        if len(run) > 1:
            losses.add("spacing")
        groups += run
        start = end
    return groups


def _group_run(words: list[int], run: range, forms: list[str]) -> list[_Group]:
    """Group a run of touching forms. A mark joins the word before it, or else the first word."""
    groups = []
    spans = pairwise([run.start, *words[1:], run.stop])
    for word, (start, end) in zip(words, spans, strict=False):
        if can_touch(forms[start:end], word - start):
            groups.append((slice(start, end), word))
        else:
            groups += _ungrouped(range(start, end))
    return groups or _ungrouped(run)


def _ungrouped(places: range) -> list[_Group]:
    return [(slice(i, i + 1), i) for i in places]
