"""Toolbox and Shoebox interlinear text, also called standard format markers."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate, chain, islice
from pathlib import Path
from typing import Any

from ..errors import LowresError
from ..read_options import ReadOptions
from ..tagging.tag_columns import are_mostly_upos
from ..words import BLANK
from .faults import Parsed, add_line
from .lines import Line, first_lines, read_lines, text_style
from .losses import Losses
from .roles import NOTHING, named_roles
from .sentence import Sentence, comments_of, misc_of, misc_value, one_line, sentence_id
from .skipped import among_skipped
from .survey import check_same_words, surveying
from .tag_cells import tagged_sentence
from .tiers import RULERS, Ruler
from .toolbox_record import MARKER, UNKNOWN, Alignment, bundles_of, fields_of
from .verbatim import (
    check_unspaced,
    first_source,
    own_lines,
    parse_verbatim,
    with_rest,
    write_verbatim,
)

HOLDS = ("upos", "xpos", "gloss", "morphemes", "sent_id", "translation")

# Each role's usual markers. A new file has the first.
_MARKERS = {
    "sentence": ("ref",),
    "word": ("tx", "t", "txt", "text", "wd", "w"),
    "morphemes": ("mb", "m", "mr", "morph"),
    "gloss": ("ge", "g", "gl", "gloss", "gn"),
    "tag": ("ps", "p", "pos"),
    "wordtag": ("wps", "wp", "wpos"),
    "translation": ("ft", "f", "l", "fte", "tr", "fn"),
}
_NEW_MARKERS = {role: markers[0] for role, markers in _MARKERS.items() if role != "wordtag"}
_NEW_HEADER = ["\\_sh v3.0  400  Text", ""]
_TOOLBOX_RULER = Ruler("bytes", False)
_RECORDS_SAMPLED = 100


def is_toolbox(lines: Sequence[str]) -> bool:
    """Of lines that are not blank."""
    markers = [match[1] for match in map(MARKER.match, lines) if match]
    are_plain = all(marker.replace("_", "a").replace("-", "a").isalnum() for marker in markers)
    has_words = bool(lines) and lines[0][0] == "\\" and not {"t", "tx"}.isdisjoint(markers)
    return markers[:1] == ["_sh"] or (are_plain and (has_words or 2 * len(markers) > len(lines)))


def _find_markers(path: Path, lines: Iterable[Line], option: str | None) -> dict[str, str]:
    found = Counter(match[1] for _, text in lines if (match := MARKER.match(text)))
    listed = ", ".join("\\" + marker for marker, _ in found.most_common(20)) or "none"
    markers = {role: name.lstrip("\\") for role, name in named_roles(option, _MARKERS).items()}
    for role, marker in markers.items():
        if marker not in found and marker != NOTHING and (role != "tag" or marker.isdigit()):
            raise LowresError(f"{path} has no marker \\{marker}. It has: {listed}.")
    for role, usual in _MARKERS.items():
        own = [
            m for name in usual for m in found if m.lower() == name and m not in markers.values()
        ]
        if role not in markers and len(own) > 1 and role in ("word", "tag"):
            raise LowresError(
                f"{path}: both \\{own[0]} and \\{own[1]} may hold the {role}s. Choose one, as in "
                f"--columns {role}={own[0]}."
            )
        if own:
            markers.setdefault(role, own[0])
    markers = {role: marker for role, marker in markers.items() if marker != NOTHING}
    if "word" not in markers:
        raise LowresError(
            f"{path}: none of its markers ({listed}) is a usual one for the words. Name them, as "
            "in --columns word=tx,tag=ps."
        )
    free = (m for m in ("p", "ps", "pos", "tag")[markers["word"] != "t" :] if m not in found)
    return {"tag": next(free, "newtag")} | markers


def read_toolbox(path: Path, reading: ReadOptions) -> Iterator[Parsed]:
    encoding = reading.get("encoding")
    lines = partial(read_lines, path, encoding)
    markers = _find_markers(path, lines(), reading.get("columns"))
    header: list[str] = []
    for text in first_lines(path, encoding):
        if text.strip() and not text.startswith("\\_"):
            break
        header.append(text)

    def blocks() -> Iterator[list[Line]]:
        return with_rest(_blocks(path, islice(lines(), len(header), None), markers))

    sample = islice(blocks(), _RECORDS_SAMPLED)
    bundles = [bundle for block in sample for bundle in bundles_of(fields_of(block), markers)]
    has_header = "\\_sh" in "".join(header)
    is_utf8 = text_style(path, encoding)["encoding"] == "utf-8"
    rulers = [_TOOLBOX_RULER] * (has_header and is_utf8) + RULERS
    layout: dict[str, Any] = {
        "markers": markers,
        "ruler": list(max(rulers, key=lambda ruler: sum(bundle.fit(ruler) for bundle in bundles))),
        "is_aligned": has_header or 5 * sum(b.is_padded() for b in bundles) > len(bundles),
    }
    tiers = {markers["tag"], markers.get("wordtag")}
    rows = (text.split() for _, text in lines())
    upos = are_mostly_upos(
        t for row in rows if row and row[0][1:] in tiers for t in row[1:] if t != UNKNOWN
    )
    parse = partial(_parse_sentence, layout=layout, upos=upos)
    return parse_verbatim(path, encoding, blocks(), parse, header=header, **layout)


def _blocks(
    path: Path, lines: Iterable[Line], markers: Mapping[str, str]
) -> Iterator[tuple[list[Line], bool]]:
    """A record's words are one sentence, up to a translation. With no records, each line's are."""
    roles = {marker: role for role, marker in markers.items()}
    block: list[Line] = []
    has_words = has_ended = False
    apart = None  # Where fields start that stand apart from those above, and may be the next's.
    for line in lines:
        match = MARKER.match(line[1])
        role = roles.get(match[1]) if match else None
        if has_words and (role == "sentence" or (role == "word" and has_ended)):
            cut = len(block) if apart is None or role == "sentence" else apart
            yield block[:cut], True
            block, has_words, has_ended = block[cut:], False, False
        add_line(path, block, line)
        apart = len(block) if not line[1].strip() else None if role else apart
        if match and role == "word":
            has_words = has_words or bool(line[1][match.end() :].strip())
        has_ended = has_words and (has_ended or role == "translation" or "sentence" not in markers)
    yield block, has_words


def _alignments(block: Sequence[Line], layout: Mapping[str, Any]) -> list[tuple[int, Alignment]]:
    ruler = Ruler(*layout["ruler"])
    return [
        (bundle.fields[0].number, Alignment(bundle, ruler, is_aligned=layout["is_aligned"]))
        for bundle in bundles_of(fields_of(block), layout["markers"])
    ]


def _parse_sentence(block: list[Line], *, layout: Mapping[str, Any], upos: bool) -> Sentence:
    markers, fields = layout["markers"], fields_of(block)
    forms, tags, misc, numbers = [], [], [], []

    def texts(role: str) -> list[str]:
        return [field.text for field in fields if field.marker == markers.get(role)]

    notes = {"translation": " ".join(texts("translation"))}
    for number, bundle in _alignments(block, layout):
        forms += [word.text for word in bundle.words]
        numbers += [number] * len(bundle.words)
        tags += bundle.tags()
        values = {role: bundle.values(role) for role in ("morphemes", "gloss")}
        # A tier that does not fit the words is still worth having.
        notes |= {role: " ".join(texts(role)) for role, own in values.items() if own is None}
        blank = [BLANK] * len(bundle.words)
        misc += [
            misc_of({"gloss": gloss, "morphemes": parts})
            for parts, gloss in zip(*(own or blank for own in values.values()), strict=True)
        ]
    names = [
        f.text for f in fields if f.marker == markers.get("sentence") and f.number < numbers[0]
    ]
    return tagged_sentence(
        forms,
        tags,
        upos=upos,
        cells={"misc": misc},
        comments=comments_of({"sent_id": sentence_id("".join(names[-1:]))} | notes),
        format="toolbox",
        lines=numbers,
    )


def write_toolbox(sentences: Iterable[Sentence], path: Path, losses: Losses) -> None:
    with surveying(sentences, losses) as survey:
        source = first_source(survey, "toolbox")
        markers = source.get("markers", _NEW_MARKERS)
        blocks = chain.from_iterable(
            among_skipped(each, _lines(each, survey.tags(each), number, markers), "toolbox")
            for number, each in enumerate(survey, 1)
        )
        write_verbatim(path, chain([list(source.get("header", _NEW_HEADER))], blocks), source)


def _lines(sentence: Sentence, tags: list[str], number: int, markers: dict[str, str]) -> list[str]:
    check_unspaced([*sentence.forms, *tags], "toolbox", " \xa0\t\r\n")
    own = sentence.source.get("markers", {})
    if any(own.get(role) != markers.get(role) for role in ("sentence", "word", "tag")):
        return _new_record(sentence, tags, number, markers)
    lines = own_lines(sentence)
    bundles = [bundle for _, bundle in _alignments(list(enumerate(lines)), sentence.source)]
    check_same_words(sentence, [word.text for bundle in bundles for word in bundle.words])
    rest = iter(tags)
    changes = [bundle.retagged(list(islice(rest, len(bundle.words)))) for bundle in bundles]
    for (start, end), text in sorted((c for own in changes for c in own.items()), reverse=True):
        lines[start:end] = [text]
    return lines


def _new_record(
    sentence: Sentence, tags: list[str], number: int, markers: dict[str, str]
) -> list[str]:
    def column(*keys: str) -> list[str]:
        values = (
            filter(None, (misc_value(m, key) for key in keys)) for m in sentence.cells["misc"]
        )
        return [".".join(next(own, BLANK).split()) for own in values]

    tiers = {
        "word": sentence.forms,
        "morphemes": column("morphemes"),
        "gloss": column("morpheme_glosses", "gloss"),
        "tag": tags,
    }
    tiers = {role: [c or UNKNOWN for c in cells] for role, cells in tiers.items() if any(cells)}
    widths = (
        max(map(_TOOLBOX_RULER.width, cells)) + 1 for cells in zip(*tiers.values(), strict=True)
    )
    starts = list(accumulate(widths, initial=0))
    named = _NEW_MARKERS | markers
    lines = [
        _TOOLBOX_RULER.line(named[role], dict(zip(starts, cells, strict=False)))
        for role, cells in tiers.items()
    ]
    if "sentence" in markers:
        lines.insert(0, f"\\{markers['sentence']} {sentence.comment('sent_id') or number}")
    if translation := one_line(sentence.value("translation")):
        lines.append(f"\\{named['translation']} {translation}")
    return [*lines, BLANK]
