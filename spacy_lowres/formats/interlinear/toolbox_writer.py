"""Write Toolbox text. A record from a Toolbox file gets new tags; any other is laid out anew."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, chain, islice, pairwise
from pathlib import Path
from typing import Any

from ...core.words import BLANK, is_punctuation
from ..losses import Losses
from ..morphemes import GAP, replace_part
from ..notes import languages_left_out, note_of
from ..original_lines import check_unspaced, first_source, original_lines, write_like_source
from ..sentence import NO_SPACE_AFTER, Sentence, one_line, sentence_id
from ..skipped import blocks_with_skipped
from ..spooled_corpus import check_same_words, spool_corpus
from ..touching_punctuation import can_touch
from .toolbox_reader import MARKERS, TOOLBOX_RULER, headings
from .toolbox_record import UNKNOWN, AlignedBundle, aligned_bundles, fields_of, tokens_of
from .toolbox_retagging import retagged_lines

_NEW_MARKERS = {role: markers[0] for role, markers in MARKERS.items()}
_NEW_HEADER = ["\\_sh v3.0  400  Text", ""]
_NEW_LAYOUT: dict[str, Any] = {"markers": _NEW_MARKERS, "ruler": TOOLBOX_RULER, "is_aligned": True}
_SPACES = re.compile("[ \xa0\t\r\n]+")
_PUNCTUATION_TAGS = "the tags of punctuation that touches a word"
# A word with its punctuation: the forms that are written as one, and the index of the word.
_Group = tuple[slice, int]


def write_toolbox(sentences: Iterable[Sentence], path: Path, losses: Losses) -> None:
    with spool_corpus(sentences, losses) as corpus:
        source = first_source(corpus, "toolbox")
        layout = source or _NEW_LAYOUT
        markers = _NEW_MARKERS | layout["markers"]
        has_records = "sentence" in layout["markers"] or "sent_id" in corpus.layers

        def lines(sentence: Sentence, number: int) -> list[str]:
            tags, name = corpus.tags(sentence), str(number) if has_records else BLANK
            check_unspaced(sentence.forms, "toolbox", " \xa0\t\r\n")
            if (dotted := [_SPACES.sub(".", tag) for tag in tags]) != tags:
                losses.add("the spaces in tags, which became dots")
                tags = dotted
            if sentence.format == "toolbox":
                if _has_markers(sentence, layout["markers"]):
                    return _patched_record(sentence, tags, name, markers, losses)
                losses.note_rebuilt(sentence)
            return _new_record(sentence, tags, name, layout | {"markers": markers}, losses)

        blocks = blocks_with_skipped(corpus, lines, "toolbox")
        write_like_source(path, chain([list(source.get("header", _NEW_HEADER))], blocks), source)


def _has_markers(sentence: Sentence, markers: Mapping[str, str]) -> bool:
    """Whether a sentence's source lines mean the same in a file with these markers."""
    pairs = sentence.source["markers"].items()
    return all(markers.get(role, marker) == marker for role, marker in pairs)


def _patched_record(
    sentence: Sentence, tags: list[str], number: str, markers: Mapping[str, str], losses: Losses
) -> list[str]:
    """The sentence's source lines, with its present tags, id and text heading.

    number: the id to give it if the output has records and its own file had none.
    """
    lines, own_markers = original_lines(sentence), sentence.source["markers"]
    fields = fields_of(list(enumerate(lines)))
    bundles = aligned_bundles(fields, sentence.source)
    words = [word.text for bundle in bundles for word in bundle.words]
    if words != sentence.forms:
        tokens = tokens_of(bundles)
        check_same_words(sentence, [form for pieces, _ in tokens for form in pieces])
        starts = accumulate((len(pieces) for pieces, _ in tokens), initial=0)
        kept = [tags[start + place] for start, (_, place) in zip(starts, tokens, strict=False)]
        if sum(map(bool, kept)) < sum(map(bool, tags)):
            losses.add(_PUNCTUATION_TAGS)
        tags = kept
    rest = iter(tags)
    changes: dict[tuple[int, int], str] = {}
    for bundle in bundles:
        changes |= retagged_lines(bundle, list(islice(rest, len(bundle.words))))
    for (start, end), text in sorted(changes.items(), reverse=True):
        lines[start:end] = [text]

    # The headings stand above all the changed lines, so their places still hold.
    above, name = headings(fields, own_markers), sentence.value("sent_id")
    if (heading := above.get("sentence")) and name and name != sentence_id(heading.text):
        lines[heading.start : heading.end] = [f"\\{heading.marker} {name}"]
    elif not heading and (name := name or number * ("sentence" not in own_markers)):
        lines.insert(bundles[0].fields[0].start, f"\\{markers['sentence']} {name}")
    return lines if "document" in above else [*_text_heading(sentence, markers), *lines]


def _text_heading(sentence: Sentence, markers: Mapping[str, str]) -> list[str]:
    return [f"\\{markers['document']} {name}".rstrip() for name in sentence.values("document")]


def _new_record(
    sentence: Sentence, tags: list[str], number: str, layout: Mapping[str, Any], losses: Losses
) -> list[str]:
    markers = layout["markers"]
    lines = _text_heading(sentence, markers)
    if number:
        lines.append(f"\\{markers['sentence']} {sentence.value('sent_id') or number}")
    lines += _new_bundle(sentence, tags, layout, losses)
    if translation := one_line(sentence.value("translation")):
        lines.append(f"\\{markers['translation']} {translation}")
    lines += [f"\\{markers['note']} {note_of(comment)}" for comment in sentence.values("comments")]
    losses.add(*languages_left_out(sentence))
    return [*lines, BLANK]


def _new_bundle(
    sentence: Sentence, tags: list[str], layout: Mapping[str, Any], losses: Losses
) -> list[str]:
    """Lay out the tiers. Punctuation touches its word wherever that can be read back."""
    tiers = {"morphemes": sentence.values("morphemes"), "gloss": sentence.values("gloss")}
    tiers["tag"] = tags
    if sentence.has("morpheme_glosses"):  # A lone tier of glosses would be read as the words'.
        tiers |= {"gloss": sentence.values("morpheme_glosses"), "wordgloss": tiers["gloss"]}
    # Punctuation that a corpus has tagged needs its own column. In raw text, it loses its tag.
    kept = [cells for role, cells in tiers.items() if sentence.format or role != "tag"]
    groups = _touching_groups(sentence, [any(cells) for cells in zip(*kept, strict=True)], losses)
    lines = _bundle_lines(sentence.forms, tiers, groups, layout, losses)
    if lines[-1].startswith(f"\\{layout['markers']['whole']} "):
        found = [form for pieces, _ in tokens_of(_read_back(lines, layout)) for form in pieces]
        if found != sentence.forms:  # A mark is a letter in one place and punctuation in another.
            losses.add("spacing")
            return _bundle_lines(
                sentence.forms, tiers, _ungrouped(range(len(tags))), layout, losses
            )
    if sum(map(bool, tags)) > sum(bool(tags[word]) for _, word in groups):
        losses.add(_PUNCTUATION_TAGS)
    return lines


def _bundle_lines(
    forms: list[str],
    layers: Mapping[str, list[str]],
    groups: Sequence[_Group],
    layout: Mapping[str, Any],
    losses: Losses,
) -> list[str]:
    """A column for each group. Lines that might be misread are read back, and mended if so."""
    tiers = {"word": ["".join(forms[span]) for span, _ in groups]} | {
        role: [cells[word] for _, word in groups]
        for role, cells in layers.items()
        if any(cells) or role == "wordgloss"
    }
    lines = _aligned_lines(tiers, layout["markers"])
    if spaced := [role for role, cells in tiers.items() if " " in "".join(cells)]:
        [bundle] = _read_back(lines, layout)
        if any(bundle.values(role) != tiers[role] for role in spaced):
            losses.add("the spaces in some glosses or morphemes, which became dots")
            tiers |= {role: [cell.replace(" ", ".") for cell in tiers[role]] for role in spaced}
            lines = _aligned_lines(tiers, layout["markers"])
    if not all(map(str.isalnum, tiers["word"])):
        pairs = zip(groups, tokens_of(_read_back(lines, layout)), strict=True)
        if whole := [forms[i] for (_, i), (pieces, place) in pairs if pieces[place] != forms[i]]:
            lines.append(f"\\{layout['markers']['whole']} {' '.join(dict.fromkeys(whole))}")
    return lines


def _read_back(lines: list[str], layout: Mapping[str, Any]) -> list[AlignedBundle]:
    return aligned_bundles(fields_of(list(enumerate(lines))), layout)[:1]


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


def _aligned_lines(tiers: Mapping[str, list[str]], markers: Mapping[str, str]) -> list[str]:
    def written(role: str, cell: str) -> str:
        if role == "word":
            return cell
        return (cell if role == "tag" else replace_part(cell, GAP, UNKNOWN)) or UNKNOWN

    tiers = {role: [written(role, cell) for cell in cells] for role, cells in tiers.items()}
    columns = zip(*tiers.values(), strict=True)
    widths = (max(map(TOOLBOX_RULER.width, cells)) + 1 for cells in columns)
    starts = list(accumulate(widths, initial=0))
    return [
        TOOLBOX_RULER.line(markers[role], dict(zip(starts, cells, strict=False)))
        for role, cells in tiers.items()
    ]
