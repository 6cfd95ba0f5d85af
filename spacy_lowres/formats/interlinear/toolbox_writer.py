"""Write Toolbox text: a record that was read gets its new tags, and any other is laid out anew."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, chain, islice
from pathlib import Path
from typing import Any

from ...core.words import BLANK, is_punctuation
from ..losses import Losses
from ..morphemes import GAP, replace_part
from ..notes import languages_left_out, note_of
from ..original_lines import check_unspaced, first_source, original_lines, write_like_source
from ..sentence import NO_SPACE_AFTER, Sentence, one_line, sentence_id
from ..skipped import among_skipped
from ..spooled_corpus import check_same_words, spool_corpus
from ..touching_punctuation import can_touch
from .toolbox import MARKERS, TOOLBOX_RULER, alignments, headings
from .toolbox_record import UNKNOWN, Alignment, fields_of, tokens_of

_NEW_MARKERS = {role: markers[0] for role, markers in MARKERS.items()}
_NEW_HEADER = ["\\_sh v3.0  400  Text", ""]
_NEW_LAYOUT: dict[str, Any] = {"markers": _NEW_MARKERS, "ruler": TOOLBOX_RULER, "is_aligned": True}
_SPACES = re.compile("[ \xa0\t\r\n]+")
_PUNCTUATION_TAGS = "the tags of punctuation that touches a word"
# The forms that make one word of a line, and which of them is the word proper.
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

        blocks = chain.from_iterable(
            among_skipped(each, lines(each, number), "toolbox")
            for number, each in enumerate(corpus, 1)
        )
        write_like_source(path, chain([list(source.get("header", _NEW_HEADER))], blocks), source)


def _has_markers(sentence: Sentence, markers: Mapping[str, str]) -> bool:
    """Whether its own lines mean the same in a file with these markers."""
    return all(markers.get(role, own) == own for role, own in sentence.source["markers"].items())


def _patched_record(
    sentence: Sentence, tags: list[str], number: str, markers: Mapping[str, str], losses: Losses
) -> list[str]:
    """number: its id if its own file had no records, and the output has."""
    lines, own = original_lines(sentence), sentence.source["markers"]
    fields = fields_of(list(enumerate(lines)))
    bundles = alignments(fields, sentence.source)
    words = [word.text for bundle in bundles for word in bundle.words]
    if words != sentence.forms:
        tokens = list(chain.from_iterable(tokens_of(bundles)))
        check_same_words(sentence, [form for pieces, _ in tokens for form in pieces])
        starts = accumulate((len(pieces) for pieces, _ in tokens), initial=0)
        kept = [tags[start + place] for start, (_, place) in zip(starts, tokens, strict=False)]
        if sum(map(bool, kept)) < sum(map(bool, tags)):
            losses.add(_PUNCTUATION_TAGS)
        tags = kept
    rest = iter(tags)
    changes: dict[tuple[int, int], str] = {}
    for bundle in bundles:
        changes |= bundle.retagged(list(islice(rest, len(bundle.words))))
    for (start, end), text in sorted(changes.items(), reverse=True):
        lines[start:end] = [text]

    # The headings stand above all the lines that have changed.
    above, name = headings(fields, own), sentence.value("sent_id")
    if (heading := above.get("sentence")) and name and name != sentence_id(heading.text):
        lines[heading.start : heading.end] = [f"\\{heading.marker} {name}"]
    elif not heading and (name := name or number * ("sentence" not in own)):
        lines.insert(bundles[0].bundle.fields[0].start, f"\\{markers['sentence']} {name}")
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
    """The aligned tiers, with the punctuation as it was typed wherever that reads back."""
    tiers = {"morphemes": sentence.values("morphemes"), "gloss": sentence.values("gloss")}
    tiers["tag"] = tags
    if sentence.has("morpheme_glosses"):  # A lone tier of glosses would be read as the words'.
        tiers |= {"gloss": sentence.values("morpheme_glosses"), "wordgloss": tiers["gloss"]}
    # A corpus's tags are kept. Those that a model gave to the punctuation of raw text are not.
    kept = [cells for role, cells in tiers.items() if sentence.format or role != "tag"]
    groups = _touching(sentence, [any(cells) for cells in zip(*kept, strict=True)], losses)
    lines = _bundle_lines(sentence.forms, tiers, groups, layout, losses)
    if lines[-1].startswith(f"\\{layout['markers']['whole']} "):
        found = [form for pieces, _ in tokens_of([_read_back(lines, layout)])[0] for form in pieces]
        if found != sentence.forms:  # The same mark is a word's own in one place, and not another.
            losses.add("spacing")
            return _bundle_lines(sentence.forms, tiers, _apart(range(len(tags))), layout, losses)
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
    """`layers` has a cell for each form. The lines are read back wherever they might be misread."""
    tiers = {"word": ["".join(forms[span]) for span, _ in groups]} | {
        role: [cells[word] for _, word in groups]
        for role, cells in layers.items()
        if any(cells) or role == "wordgloss"
    }
    lines = _aligned_lines(tiers, layout["markers"])
    if spaced := [role for role, cells in tiers.items() if " " in "".join(cells)]:
        bundle = _read_back(lines, layout)
        if any(bundle.values(role) != tiers[role] for role in spaced):
            losses.add("the spaces in some glosses or morphemes, which became dots")
            tiers |= {role: [cell.replace(" ", ".") for cell in tiers[role]] for role in spaced}
            lines = _aligned_lines(tiers, layout["markers"])
    if not all(map(str.isalnum, tiers["word"])):
        pairs = zip(groups, tokens_of([_read_back(lines, layout)])[0], strict=True)
        if whole := [forms[i] for (_, i), (pieces, place) in pairs if pieces[place] != forms[i]]:
            lines.append(f"\\{layout['markers']['whole']} {' '.join(dict.fromkeys(whole))}")
    return lines


def _read_back(lines: list[str], layout: Mapping[str, Any]) -> Alignment:
    return alignments(fields_of(list(enumerate(lines))), layout)[0]


def _touching(sentence: Sentence, is_annotated: Sequence[bool], losses: Losses) -> list[_Group]:
    """Punctuation touches its word, unless it needs a column for annotation of its own."""
    forms, misc = sentence.forms, sentence.cells["misc"]
    groups: list[_Group] = []
    start = 0
    for end in range(1, len(forms) + 1):
        if end < len(forms) and NO_SPACE_AFTER in misc[end - 1].split("|"):
            continue
        words = [i for i in range(start, end) if is_annotated[i] or not is_punctuation(forms[i])]
        own = _around(words, range(start, end), forms)
        if len(own) > 1:
            losses.add("spacing")
        groups += own
        start = end
    return groups


def _around(words: list[int], run: range, forms: list[str]) -> list[_Group]:
    """Share out a run of touching forms: a mark goes to the word before it, or to the first."""
    groups = []
    for start, word, end in zip(
        [run.start, *words[1:]], words, [*words[1:], run.stop], strict=False
    ):
        if can_touch(forms[start:end], word - start):
            groups.append((slice(start, end), word))
        else:
            groups += _apart(range(start, end))
    return groups or _apart(run)


def _apart(places: range) -> list[_Group]:
    return [(slice(i, i + 1), i) for i in places]


def _aligned_lines(tiers: Mapping[str, list[str]], markers: Mapping[str, str]) -> list[str]:
    tiers = {
        role: cells
        if role == "word"
        else [
            (cell if role == "tag" else replace_part(cell, GAP, UNKNOWN)) or UNKNOWN
            for cell in cells
        ]
        for role, cells in tiers.items()
    }
    columns = zip(*tiers.values(), strict=True)
    widths = (max(map(TOOLBOX_RULER.width, cells)) + 1 for cells in columns)
    starts = list(accumulate(widths, initial=0))
    return [
        TOOLBOX_RULER.line(markers[role], dict(zip(starts, cells, strict=False)))
        for role, cells in tiers.items()
    ]
