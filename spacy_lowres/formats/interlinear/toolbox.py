"""Read Toolbox and Shoebox interlinear text, also called standard format markers."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from ...core.errors import LowresError
from ...core.read_options import ReadOptions
from ...core.words import BLANK
from ...tagging.tag_columns import are_mostly_upos
from ..faults import Parsed, add_line
from ..notes import note_comments
from ..original_lines import attach_wordless_blocks, parse_keeping_lines
from ..roles import NOTHING, named_roles
from ..sentence import NO_SPACE_AFTER, Sentence, comments_of, misc_of, sentence_id, text_start
from ..tag_cells import tagged_sentence
from ..text_files import Line, first_lines, read_lines, text_style
from .tiers import RULERS, Ruler
from .toolbox_record import (
    ALIGNED_ROLES,
    MARKER,
    UNKNOWN,
    Alignment,
    Field,
    bundles_of,
    fields_of,
    tokens_of,
)

HOLDS = (
    *("upos", "xpos", "gloss", "morphemes", "morpheme_glosses", "spacing"),
    *("document", "sent_id", "translation", "comments"),
)

# Each role's usual markers. A new file has the first.
MARKERS = {
    "document": ("id",),
    "sentence": ("ref",),
    "word": ("tx", "t", "txt", "text", "wd", "w"),
    "morphemes": ("mb", "m", "mr", "morph"),
    "gloss": ("ge", "g", "gl", "gloss", "gn"),
    "tag": ("ps", "p", "pos"),
    "wordgloss": ("wg", "wge", "wgl"),
    "wordtag": ("wps", "wp", "wpos"),
    "whole": ("whole",),
    "translation": ("ft", "f", "l", "fte", "tr", "fn"),
    "note": ("nt", "note", "cmt"),
}
TOOLBOX_RULER = Ruler("bytes", False)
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
    markers = {role: name.lstrip("\\") for role, name in named_roles(option, MARKERS).items()}
    for role, marker in markers.items():
        if marker not in found and marker != NOTHING and (role != "tag" or marker.isdigit()):
            raise LowresError(f"{path} has no marker \\{marker}. It has: {listed}.")
    for role, usual in MARKERS.items():
        own = [
            m for name in usual for m in found if m.lower() == name and m not in markers.values()
        ]
        if role not in markers and len(own) > 1 and role in ("word", "tag"):
            raise LowresError(
                f"{path}: both \\{own[0]} and \\{own[1]} may hold the {role}s. Choose one, as in "
                f"--columns {role}={own[0]}."
            )
        if own:
            # A marker that a few records have does not displace one that most have.
            most = max(found[marker] for marker in own)
            markers.setdefault(role, next(m for m in own if 2 * found[m] >= most))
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
        return attach_wordless_blocks(_blocks(path, islice(lines(), len(header), None), markers))

    sample = islice(blocks(), _RECORDS_SAMPLED)
    bundles = [bundle for block in sample for bundle in bundles_of(fields_of(block), markers)]
    has_header = "\\_sh" in "".join(header)
    is_utf8 = text_style(path, encoding)["encoding"] == "utf-8"
    rulers = [TOOLBOX_RULER] * (has_header and is_utf8) + RULERS
    layout: dict[str, Any] = {
        "markers": markers,
        "ruler": list(max(rulers, key=lambda ruler: sum(bundle.fit(ruler) for bundle in bundles))),
        "is_aligned": has_header or 5 * sum(b.is_padded() for b in bundles) > len(bundles),
    }
    tiers = {markers["tag"], markers.get("wordtag")}
    rows = (text.split() for _, text in lines())
    upos = are_mostly_upos(
        t for row in rows if row and row[0][1:] in tiers for t in row[1:] if UNKNOWN not in t
    )
    parse = partial(_parse_sentence, layout=layout, upos=upos)
    id_of = partial(_id_of, markers=markers)
    return parse_keeping_lines(path, encoding, blocks(), parse, id_of, header=header, **layout)


def _blocks(
    path: Path, lines: Iterable[Line], markers: Mapping[str, str]
) -> Iterator[tuple[list[Line], bool]]:
    """A record's words are one sentence, up to a translation. Outside records, each line's are."""
    roles = {marker: role for role, marker in markers.items()}
    block: list[Line] = []
    has_words = has_ended = is_in_record = False
    apart = None  # Where fields start that stand apart from those above, and may be the next's.
    for line in lines:
        match = MARKER.match(line[1])
        role = roles.get(match[1]) if match else None
        is_heading = role in ("document", "sentence")
        if has_words and (is_heading or (role == "word" and has_ended)):
            cut = len(block) if apart is None or is_heading else apart
            yield block[:cut], True
            block, has_words, has_ended = block[cut:], False, False
            is_in_record = is_in_record and role != "document"
        add_line(path, block, line)
        apart = len(block) if not line[1].strip() else None if role and role != "note" else apart
        is_in_record = is_in_record or role == "sentence"
        if match and role == "word":
            has_words = has_words or bool(line[1][match.end() :].strip())
        has_ended = has_words and (has_ended or role == "translation" or not is_in_record)
    yield block, has_words


def alignments(fields: Sequence[Field], layout: Mapping[str, Any]) -> list[Alignment]:
    ruler = Ruler(*layout["ruler"])
    return [
        Alignment(bundle, ruler, is_aligned=layout["is_aligned"])
        for bundle in bundles_of(fields, layout["markers"])
    ]


def headings(fields: Sequence[Field], markers: Mapping[str, str]) -> dict[str, Field]:
    """The `document` and `sentence` fields that a block's words stand under, if it has them."""
    roles = {markers.get(role): role for role in ("document", "sentence")}
    found = {}
    for field in fields:
        if field.marker == markers["word"] and field.text.strip():
            break
        if field.marker in roles:
            found[roles[field.marker]] = field
    return found


def _id_of(block: Sequence[Line], *, markers: Mapping[str, str]) -> str:
    heading = headings(fields_of(block), markers).get("sentence")
    return sentence_id(heading.text) if heading else BLANK


def _own_fields(fields: list[Field], above: Iterable[Field], markers: Mapping[str, str]) -> slice:
    """The sentence's fields. Its block may also have a text's own, and records with no words."""
    start = max((fields.index(field) + 1 for field in above), default=0)
    stops = (markers.get("document"), markers.get("sentence"))
    ends = (i for i in range(start, len(fields)) if fields[i].marker in stops)
    return slice(start, next(ends, len(fields)))


def _parse_sentence(block: list[Line], *, layout: Mapping[str, Any], upos: bool) -> Sentence:
    markers, fields = layout["markers"], fields_of(block)
    above = headings(fields, markers)
    own = _own_fields(fields, above.values(), markers)
    forms, tags, misc, numbers = [], [], [], list[int]()
    unfit, unread, read = set(), [], set[Field | None]()
    bundles = alignments(fields[own], layout)
    for bundle, tokens in zip(bundles, tokens_of(bundles), strict=True):
        own_tags, (cells, misfits) = bundle.tags(), _misc_cells(bundle)
        for (pieces, place), tag, cell in zip(tokens, own_tags, cells, strict=True):
            forms += pieces
            n_after = len(pieces) - place - 1
            tags += [BLANK] * place + [tag] + [BLANK] * n_after
            misc += [NO_SPACE_AFTER] * place
            if n_after:
                misc.append(f"{cell}|{NO_SPACE_AFTER}" if cell else NO_SPACE_AFTER)
                misc += [NO_SPACE_AFTER] * (n_after - 1)
            misc.append(BLANK if n_after else cell)
        numbers += [bundle.bundle.fields[0].number] * (len(forms) - len(numbers))
        unfit.update(misfits)
        unread += bundle.unread_tags()
        read.update(map(bundle.bundle.tier, ("word", "whole", *ALIGNED_ROLES)))
    rest = [field for field in fields[own] if field.text and field not in read]
    comments, rest = _comments(above, rest, markers)
    # A tier that does not fit the words is still worth having.
    for role in sorted(unfit):
        texts = (field.text for field in fields[own] if field.marker == markers[role])
        comments += comments_of({role: " ".join(texts)})
    unread += [f"the tier \\{field.marker}" for field in rest]
    unread += [
        f"\\{field.marker} outside any sentence"
        for field in (*fields[: own.start], *fields[own.stop :])
        if field.text and field not in above.values() and not field.marker.startswith("_")
    ]
    return tagged_sentence(
        forms,
        tags,
        upos=upos,
        cells={"misc": misc},
        comments=comments,
        unread=list(dict.fromkeys(unread)),
        format="toolbox",
        lines=numbers,
    )


def _misc_cells(bundle: Alignment) -> tuple[list[str], list[str]]:
    """Each word's glosses and morphemes, and the roles whose tiers do not fit the words."""
    values = {role: bundle.values(role) for role in ("wordgloss", "gloss", "morphemes")}
    has_two_glosses = bundle.bundle.tier("wordgloss") is not None
    blank = [BLANK] * len(bundle.words)
    cells = []
    for own, gloss, parts in zip(*(tier or blank for tier in values.values()), strict=True):
        glosses = {"gloss": own, "morpheme_glosses": gloss} if has_two_glosses else {"gloss": gloss}
        has_failed = parts.startswith("*") and not gloss  # Toolbox stars what it cannot parse.
        cells.append(misc_of(glosses | {"morphemes": BLANK if has_failed else parts}))
    return cells, [role for role, tier in values.items() if tier is None]


def _comments(
    above: Mapping[str, Field], fields: Sequence[Field], markers: Mapping[str, str]
) -> tuple[list[str], list[Field]]:
    """The comments for a sentence's headings, translations and notes, and the fields left."""
    comments, notes, rest = [], [], []
    if heading := above.get("document"):
        comments += text_start(heading.text)
    if heading := above.get("sentence"):
        comments += comments_of({"sent_id": sentence_id(heading.text)})
    translations: dict[str, list[str]] = {"translation": []}
    for field in fields:
        if field.marker == markers.get("translation"):
            translations["translation"].append(field.text)
        elif field.marker == markers.get("note"):
            notes += note_comments(field.text)
        elif field.marker in MARKERS["translation"] and "translation" in markers:
            translations.setdefault(f"translation_{field.marker}", []).append(field.text)
        elif not field.marker.startswith("_"):
            rest.append(field)
    comments += comments_of({key: " ".join(texts) for key, texts in translations.items()})
    return comments + notes, rest
