"""Read Toolbox and Shoebox interlinear text, also called standard format markers."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import Any

from ...core.errors import LowresError
from ...core.progress import logger
from ...core.read_options import ReadOptions
from ...core.words import BLANK
from ...tagging.tag_columns import are_mostly_upos
from ..faults import Parsed, add_line
from ..morphemes import NAMES_OWN_GLOSSES
from ..notes import note_comments
from ..original_lines import attach_wordless_blocks, parse_keeping_lines
from ..roles import NOTHING, named_roles
from ..sentence import NO_SPACE_AFTER, Sentence, comments_of, sentence_id, text_start
from ..tag_cells import tagged_sentence
from ..text_files import Line, first_lines, read_lines, text_style
from .categories import CategoryCount
from .tiers import RULERS, Ruler
from .toolbox_record import (
    ALIGNED_ROLES,
    MARKER,
    UNKNOWN,
    AlignedBundle,
    Bundle,
    ToolboxField,
    aligned_bundles,
    fields_of,
    layers_of,
    split_bundles,
    tokens_of,
)

# The usual markers for each role. A new file gets the first of them.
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
_LINES_LISTED = 10


def is_toolbox(lines: Sequence[str]) -> bool:
    """Whether a file's first non-blank lines look like Toolbox text."""
    markers = [match[1] for match in map(MARKER.match, lines) if match]
    are_plain = all(marker.replace("_", "a").replace("-", "a").isalnum() for marker in markers)
    has_words = bool(lines) and lines[0][0] == "\\" and not {"t", "tx"}.isdisjoint(markers)
    return markers[:1] == ["_sh"] or (are_plain and (has_words or 2 * len(markers) > len(lines)))


def _find_markers(path: Path, found: Counter[str], option: str | None) -> dict[str, str]:
    """The marker for each role: the one that `--columns` names, or a usual one in the file."""
    listed = ", ".join("\\" + marker for marker, _ in found.most_common(20)) or "none"
    markers = {role: name.lstrip("\\") for role, name in named_roles(option, MARKERS).items()}
    for role, marker in markers.items():
        if marker in found or marker == NOTHING:
            continue
        problem = f"{path} has no marker \\{marker}. It has: {listed}."
        if role not in ALIGNED_ROLES or marker.isdigit():
            raise LowresError(problem)
        logger.warning("%s The tier is read as empty, and any new cells get that marker.", problem)
    for role, usual in MARKERS.items():
        unused = [marker for marker in found if marker not in markers.values()]
        fits = [marker for name in usual for marker in unused if marker.lower() == name]
        if role not in markers and len(fits) > 1 and role in ("word", "tag"):
            raise LowresError(
                f"{path}: both \\{fits[0]} and \\{fits[1]} may hold the {role}s. Choose one, as in "
                f"--columns {role}={fits[0]}."
            )
        if fits:
            # A marker that a few records have does not displace one that most have.
            most = max(found[marker] for marker in fits)
            markers.setdefault(role, next(m for m in fits if 2 * found[m] >= most))
    markers = {role: marker for role, marker in markers.items() if marker != NOTHING}
    if "word" not in markers:
        raise LowresError(
            f"{path}: none of its markers ({listed}) is a usual one for the words. Name them, as "
            "in --columns word=tx,tag=ps."
        )
    return markers


def _spare_markers(markers: Mapping[str, str], found: Collection[str]) -> dict[str, str]:
    """An unused marker for each tier that the file lacks, in the style of its marker for words."""
    spare = {}
    for role in (role for role in (*ALIGNED_ROLES, "translation") if role not in markers):
        usual = sorted(MARKERS[role], key=len) if markers["word"] == "t" else MARKERS[role]
        spare[role] = next((marker for marker in usual if marker not in found), f"new{role}")
    return spare


class _Doubts:
    """Collects the lines that cannot be read, or can in two ways. It changes no reading."""

    def __init__(self) -> None:
        self._spaced: set[int] = set()
        self._lone: set[int] = set()
        self._unread: set[int] = set()
        self._tags_each_morpheme = False

    def add(self, bundle: AlignedBundle) -> None:
        self._spaced |= bundle.doubtful_lines
        unread = (bundle.tier(role) for role, cells in bundle.cells.items() if cells is None)
        self._unread |= {tier.number for tier in unread if tier}
        if tier := bundle.tier("tag"):
            for n_tags, n_morphemes in bundle.tag_counts():
                self._tags_each_morpheme |= n_tags == n_morphemes > 1
                if n_tags == 1 < n_morphemes:
                    self._lone.add(tier.number)

    def warn(self, path: Path) -> None:
        def warn_of(lines: set[int], message: str) -> None:
            listed = ", ".join(map(str, sorted(lines)[:_LINES_LISTED]))
            more = " ..." * (len(lines) > _LINES_LISTED)
            logger.warning("%s, line %s%s: %s", path, listed, more, message)

        if self._unread:
            warn_of(
                self._unread,
                "the line's items do not line up with the words above, so it is neither learned "
                f"from nor completed. Put {UNKNOWN} where a word has none, and dots for the spaces "
                "in a gloss.",
            )
        if self._spaced:
            warn_of(
                self._spaced,
                "a space may be inside a tag, but is read as parting two tags. If it is one tag, "
                "type a dot for the space. If not, put each tag right under its morpheme or word.",
            )
        if self._lone and self._tags_each_morpheme:
            warn_of(
                self._lone,
                "one tag under several morphemes is read as the whole word's, though other words "
                f"have a tag for each morpheme. Type {UNKNOWN} under any that is not done, or put "
                "the word's own tag on a \\wps tier.",
            )


def read_toolbox(path: Path, reading: ReadOptions) -> Iterator[Parsed]:
    encoding = reading.get("encoding")
    lines = partial(read_lines, path, encoding)
    found = Counter(match[1] for _, text in lines() if (match := MARKER.match(text)))
    markers = _find_markers(path, found, reading.get("columns"))
    start = first_lines(path, encoding)
    header = list(takewhile(lambda text: not text.strip() or text.startswith("\\_"), start))

    def blocks() -> Iterator[list[Line]]:
        return attach_wordless_blocks(_blocks(path, islice(lines(), len(header), None), markers))

    sample = map(fields_of, islice(blocks(), _RECORDS_SAMPLED))
    groups = (group for fields in sample for group in split_bundles(fields, markers["word"]))
    bundles = [Bundle(group, markers) for group in groups]
    # A file with Toolbox's header was laid out by Toolbox, so its ruler wins a tie.
    has_header = "\\_sh" in "".join(header)
    is_utf8 = text_style(path, encoding)["encoding"] == "utf-8"
    rulers = [TOOLBOX_RULER] * (has_header and is_utf8) + RULERS
    layout: dict[str, Any] = {
        "markers": markers,
        "spare_markers": _spare_markers(markers, found),
        "ruler": list(min(rulers, key=lambda ruler: sum(b.n_misaligned(ruler) for b in bundles))),
        "is_aligned": has_header or 5 * sum(b.is_padded() for b in bundles) > len(bundles),
    }
    tag_marker = markers.get("wordtag") or markers.get("tag")
    rows = (text.split() for _, text in lines())
    tags = (tag for row in rows if row and row[0][1:] == tag_marker for tag in row[1:])
    upos = are_mostly_upos(tag for tag in tags if UNKNOWN not in tag)
    doubts = _Doubts()
    parse = partial(_parse_sentence, layout=layout, upos=upos, doubts=doubts)
    id_of = partial(_id_of, markers=markers)
    categories = CategoryCount()
    for each in parse_keeping_lines(
        path, encoding, blocks(), parse, id_of, header=header, **layout
    ):
        if "wordtag" in markers and isinstance(each, Sentence):
            categories.add(each)
        yield each
    doubts.warn(path)
    categories.warn(path, "To join the morphemes' tags instead, give --columns wordtag=-.")


def _blocks(
    path: Path, lines: Iterable[Line], markers: Mapping[str, str]
) -> Iterator[tuple[list[Line], bool]]:
    """Cut the lines into blocks of one sentence each, and say whether each block has words.

    In a record, a sentence runs up to its translation. Elsewhere each line of words is a sentence.
    """
    roles = {marker: role for role, marker in markers.items()}
    block: list[Line] = []
    has_words = has_ended = is_in_record = False
    last_blank = None  # Set while the fields below it may belong to the next sentence.
    for line in lines:
        match = MARKER.match(line[1])
        role = roles.get(match[1]) if match else None
        is_heading = role in ("document", "sentence")
        if has_words and (is_heading or (role == "word" and has_ended)):
            cut = len(block) if last_blank is None or is_heading else last_blank
            yield block[:cut], True
            block, has_words, has_ended = block[cut:], False, False
            is_in_record = is_in_record and role != "document"
        add_line(path, block, line)
        if not line[1].strip():
            last_blank = len(block)
        elif role and role != "note":
            last_blank = None
        is_in_record = is_in_record or role == "sentence"
        if match and role == "word":
            has_words = has_words or bool(line[1][match.end() :].strip())
        has_ended = has_words and (has_ended or role == "translation" or not is_in_record)
    yield block, has_words


def headings(fields: Sequence[ToolboxField], markers: Mapping[str, str]) -> dict[str, ToolboxField]:
    """The `document` and `sentence` fields that a block's words stand under, if it has them."""
    roles = {markers.get(role): role for role in ("document", "sentence")}
    found = {}
    for field in fields:
        if field.marker == markers["word"] and field.text.strip():
            break
        if field.marker in roles:
            found[roles[field.marker]] = field
    return found


def own_fields(fields: list[ToolboxField], markers: Mapping[str, str]) -> list[ToolboxField]:
    """The sentence's fields. Its block may also have a whole text's, and records with no words."""
    start = max(
        (fields.index(field) + 1 for field in headings(fields, markers).values()), default=0
    )
    stops = (markers.get("document"), markers.get("sentence"))
    return list(takewhile(lambda field: field.marker not in stops, fields[start:]))


def _id_of(block: Sequence[Line], *, markers: Mapping[str, str]) -> str:
    heading = headings(fields_of(block), markers).get("sentence")
    return sentence_id(heading.text) if heading else BLANK


def _parse_sentence(
    block: list[Line], *, layout: Mapping[str, Any], upos: bool, doubts: _Doubts
) -> Sentence:
    markers, fields = layout["markers"], fields_of(block)
    above = headings(fields, markers)
    inside = own_fields(fields, markers)
    outside = [field for field in fields if field not in inside]
    bundles = aligned_bundles(inside, layout)
    for bundle in bundles:
        doubts.add(bundle)
    tokens, roles = tokens_of(bundles), {name: role for role, name in layers_of(markers).items()}
    tag_role = roles.pop("tag")

    def spread(cells: Iterable[list[str]]) -> list[str]:
        """Give each word's cell to the word itself, and a blank to its punctuation."""
        pairs = zip(tokens, chain.from_iterable(cells), strict=True)
        return [cell * (i == at) for (pieces, at), cell in pairs for i in range(len(pieces))]

    misc = [NO_SPACE_AFTER * (i > 0) for pieces, _ in tokens for i in reversed(range(len(pieces)))]
    starts = [bundle.fields[0].number for bundle in bundles for _ in bundle.words]
    numbers = [number for number, (pieces, _) in zip(starts, tokens, strict=True) for _ in pieces]
    read = {tier for bundle in bundles for tier in (*bundle.aligned_tiers(), bundle.tier("whole"))}
    comments, rest = _comments(above, [f for f in inside if f.text and f not in read], markers)
    # A tier that does not fit the words is kept as a comment.
    for role in ("gloss", "morphemes", "wordgloss"):
        if any(bundle.cells[role] is None for bundle in bundles):
            texts = (field.text for field in inside if field.marker == markers[role])
            comments += comments_of({role: " ".join(texts)})
    is_partial = any(UNKNOWN in tag for bundle in bundles for tag in bundle.written(tag_role))
    unread = ["the tags of partly analysed words"] * is_partial
    unread += [f"the tier \\{field.marker}" for field in rest]
    unread += [
        f"\\{field.marker} outside any sentence"
        for field in outside
        if field.text and field not in above.values() and not field.marker.startswith("_")
    ]
    sentence = tagged_sentence(
        [form for pieces, _ in tokens for form in pieces],
        spread(bundle.tags(tag_role) for bundle in bundles),
        upos=upos,
        cells={"misc": misc},
        comments=comments,
        unread=list(dict.fromkeys(unread)),
        format="toolbox",
        lines=numbers,
    )
    sentence.source[NAMES_OWN_GLOSSES] = "wordgloss" in markers
    present = {name: role for name, role in roles.items() if role in markers}
    sentence.set_tiers({n: spread(b.read(role) for b in bundles) for n, role in present.items()})
    return sentence


def _comments(
    above: Mapping[str, ToolboxField], fields: Sequence[ToolboxField], markers: Mapping[str, str]
) -> tuple[list[str], list[ToolboxField]]:
    """Turn headings, translations and notes into comments, and return the other fields too."""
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
