"""Sentences as the rows of a sheet: those that they came from, filled in, or new ones."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, count

from ...core.errors import LowresError
from ...core.layers import LAYERS
from ...core.progress import logger
from ...core.words import BLANK, NO_FEATURES
from ...tagging.tag_columns import UPOS
from ..sentence import Sentence, key_and_value, sentence_id, translation_language
from ..skipped import AFTER, BEFORE, skipped
from ..spooled_corpus import SpooledCorpus, check_same_words
from .blocks import position_of
from .cells import Kind, Layout, filled_cells, row_kind, sentence_comments, value_at, word_values
from .layout import Cells, cell_at, number_at
from .reader import FORMATS
from .roles import MISC_LAYERS, ROLES, WORD_LAYERS, translation_header


def sheet_of(corpus: SpooledCorpus) -> "OwnSheet | NewSheet":
    """The sentences' own layout if they share one."""
    if layout := _shared_layout(corpus):
        return OwnSheet(corpus, layout)
    for sentence in corpus:
        if sentence.format in FORMATS:
            corpus.losses.note_rebuilt(sentence)
    return NewSheet(corpus)


def _shared_layout(corpus: SpooledCorpus) -> Layout | None:
    """None also where two sentences with one id would run together."""
    if not (corpus.first and corpus.first.format in FORMATS):
        return None
    layout, open_id = corpus.first.source.get("layout"), BLANK
    for sentence in corpus if layout else ():
        if layout and "document" in layout["columns"] and sentence.value("document"):
            open_id = BLANK
        if sentence.source.get("layout") != layout or sentence.value("sent_id") == open_id != BLANK:
            return None
        if layout and "id" not in layout["columns"] and "sentence" in layout["columns"]:
            rows = sentence.source["rows"]
            has_header = len(rows) > len(sentence) and Kind.HEADER in (
                row_kind(row, layout) for row in rows
            )
            open_id = BLANK if has_header else sentence.value("sent_id")
    return layout


def _word_roles(
    corpus: SpooledCorpus, own: Collection[str], *, has_header: bool = True
) -> set[str]:
    """The columns that the sentences' words need, in a sheet that has its `own` already."""
    roles = corpus.layers & set(WORD_LAYERS) - {"upos", "xpos"}
    if "spacing" in corpus.layers:
        roles.add("misc")
    if "misc" in own:  # They stay there.
        roles -= set(MISC_LAYERS)
    tags = corpus.layers & {"upos", "xpos"}
    has_two = has_header and "tag" not in own and len(tags) == 2 and corpus.has_two_tags
    if "upos" in own or "xpos" in own or has_two:
        return roles | tags
    return roles | {"tag"} if tags else roles


def _word_cells(
    sentence: Sentence, roles: Collection[str], corpus: SpooledCorpus
) -> dict[str, list[str]]:
    values = {
        role: sentence.values(role) for role in WORD_LAYERS if role in roles and role != "misc"
    }
    if "feats" in roles:
        values["feats"] = [BLANK if own == NO_FEATURES else own for own in values["feats"]]
    if "tag" in roles:
        values["tag"] = corpus.tags(sentence)
    if "misc" in roles:  # Less what has a column of its own.
        apart = tuple(
            f"{LAYERS[role].key}=" for role in values if role != "tag" and LAYERS[role].key
        )
        values["misc"] = [
            misc and "|".join(item for item in misc.split("|") if not item.startswith(apart))
            for misc in sentence.cells["misc"]
        ]
    return values


def _numbers(sentence: Sentence) -> list[str]:
    return [str(number) for number in range(1, len(sentence) + 1)]


def _has_own_upos(sentence: Sentence) -> bool:
    """Whether a UPOS is no UD tag, so that under `tag` it would be read as XPOS."""
    return not UPOS.issuperset(filter(None, sentence.cells["upos"]))


class NewSheet:
    """A column for each layer that the sentences have.

    Every row has its sentence's id and its own number, so that sorting loses nothing.
    """

    def __init__(self, corpus: SpooledCorpus) -> None:
        self._survey = corpus
        self._translation_key = self._commonest_translation_key()
        roles = {"sentence", "id", "word"} | _word_roles(corpus, ())
        if "tag" in roles and any(map(_has_own_upos, corpus)):
            roles = roles - {"tag"} | (corpus.layers & {"upos", "xpos"})
        if "empty_nodes" in corpus.layers:  # It tells them from inserted words.
            roles.add("deps")
        if not roles & {"upos", "xpos"}:
            roles.add("tag")
        for sentence, cells in self._with_sentence_cells():
            roles.update(role for role, cell in cells.items() if cell)
            for line in (*sentence.multiwords, *sentence.empty_nodes):
                roles.update(_line_cells(line, roles))
        self.columns = {role: i for i, role in enumerate(role for role in ROLES if role in roles)}

    def _commonest_translation_key(self) -> str:
        keys = Counter(
            key
            for sentence in (self._survey if "translation" in self._survey.layers else ())
            for key, value in map(key_and_value, sentence.comments)
            if (key == "translation" or translation_language(key))
            and value == sentence.value("translation")
        )
        return max(keys, key=keys.__getitem__, default="translation")

    def _with_sentence_cells(self) -> Iterator[tuple[Sentence, dict[str, str]]]:
        """What has no column of its own, such as a second translation, goes in `comments`."""
        roles = {
            "sent_id": "sentence",
            "newdoc id": "document",
            self._translation_key: "translation",
        }
        document = last_named = BLANK
        for sentence in self._survey:
            cells, others = {}, []
            for comment in sentence.comments:
                key, value = key_and_value(comment)
                role = roles.get(key)
                if (
                    role
                    and value
                    and role not in cells
                    and (role, value) != ("document", last_named)
                ):
                    cells[role] = value
                elif key != "text" or value != sentence.text():
                    others.append(comment.replace("\t", " "))
            if sentence.has("document"):
                document = cells.get("document", BLANK)
                last_named = document or last_named
            yield sentence, cells | {"document": document, "comments": "\n".join(others)}

    def rows(self) -> Iterator[list[str]]:
        headers = {"translation": translation_header(self._translation_key)}
        yield [headers.get(role) or role.replace("_", " ") for role in self.columns]
        for number, (sentence, cells) in enumerate(self._with_sentence_cells(), 1):
            shared = {
                "sentence": cells.pop("sentence", str(number)),
                "document": cells.pop("document"),
            }
            values = _word_cells(sentence, self.columns, self._survey)
            values |= {"id": _numbers(sentence), "word": sentence.forms}
            rows = [
                dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True)
            ]
            rows[0] |= cells
            if lines := [*sentence.multiwords, *sentence.empty_nodes]:
                rows += [_line_cells(line, self.columns) for line in lines]
                rows.sort(key=lambda row: position_of(row["id"]) or ())
            for row in rows:
                row |= shared
                yield [row.get(role, BLANK) for role in self.columns]


def _line_cells(line: Sequence[str], roles: Collection[str]) -> dict[str, str]:
    """The filled cells of a multiword token's or an empty node's CoNLL-U line."""
    cells = {name: value_at(line, LAYERS[name].column) for name in WORD_LAYERS}
    if "tag" in roles:
        xpos, upos = cells.pop("xpos"), cells.pop("upos")
        cells["tag"] = xpos or upos
    return {"id": line[0], "word": line[1]} | {role: cell for role, cell in cells.items() if cell}


class OwnSheet:
    """The rows that the sentences came from, with a column `added` for each new layer."""

    def __init__(self, corpus: SpooledCorpus, layout: Layout) -> None:
        self._survey, self.layout = corpus, layout
        own = dict(layout["columns"])
        if "morph" in own:
            own.setdefault("morphemes", own["morph"])
            if layout.get("morph_takes_feats"):
                own.setdefault("feats", own["morph"])
        roles = _word_roles(corpus, own, has_header=bool(layout["header_line"]))
        if "head" in roles and "head" not in own:
            roles.add("id")
        if "document" in corpus.layers and any("document" in self._renamed(s) for s in corpus):
            roles.add("document")
        wanted = [role for role in ROLES if role in roles and role not in own]
        if not layout["header_line"]:  # Any other column would leave the layout in doubt.
            if lost := [role for role in wanted if role not in ("tag", "chunk", "id")]:
                logger.warning("Left out: %s. Give the sheet a header to keep it.", ", ".join(lost))
            wanted = [role for role in wanted if role in ("tag", "chunk")]
        places = chain(layout.get("free", ()), count(layout["width"]))
        self.added = dict(zip(wanted, places, strict=False))
        self.columns = own | self.added

    def top(self) -> list[list[str]]:
        """The titles and the header."""
        rows = [list(row) for row in self.layout["top"]]
        for role, column in self.added.items() if self.layout["header_line"] else ():
            _put(rows[-1], column, role.replace("_", " "))
        return rows

    def _renamed(self, sentence: Sentence) -> dict[str, str]:
        """The id and the text's name, if not the rows' own. Joining files changes them."""
        rows, columns = sentence.source["rows"], self.layout["columns"]
        names = {"sentence": sentence.value("sent_id"), "document": sentence.value("document")}
        names = {
            role: name
            for role, name in names.items()
            if name
            and sentence_id(name) not in map(sentence_id, filled_cells(rows, columns.get(role)))
        }
        if names:
            kinds = [row_kind(row, self.layout) for row in rows]
            listed = set(map(key_and_value, sentence_comments(rows, kinds, self.layout)[0]))
            keys = {"sentence": "sent_id", "document": "newdoc id"}
            names = {role: name for role, name in names.items() if (keys[role], name) not in listed}
        return names

    def own_rows(self, sentence: Sentence) -> Iterator[tuple[Cells, list[str], bool]]:
        """Each of its rows as it was and as it is now, and whether that is a word's."""
        rows = sentence.source["rows"]
        kinds = [row_kind(row, self.layout) for row in rows]
        words = [row for row, kind in zip(rows, kinds, strict=True) if kind is Kind.WORD]
        check_same_words(sentence, [cell_at(row, self.columns["word"]) for row in words])
        values = _word_cells(sentence, self.columns, self._survey)
        read, _ = word_values(words, self.layout)
        if "id" in self.added or ("id" in self.columns and any(values.get("head", ()))):
            # Heads refer to the numbers, in which a deleted or inserted row has left a gap.
            values["id"] = _numbers(sentence)
            read["id"] = [number_at(row, self.columns["id"]) for row in words]
            if Kind.NO_WORD in kinds and values["id"] != read["id"]:
                raise LowresError(
                    f"{sentence.path}, line {sentence.lines[0]}: heads need the words to be "
                    "numbered from 1 with no gap. Renumber this sentence, and its ids such as 1-2."
                )
        renamed, places = self._renamed(sentence), count()
        for old, kind in zip(rows, kinds, strict=True):
            new = list(old)
            if kind is Kind.WORD:
                i = next(places)
                for role, cells in values.items():
                    if role in self.added or cells[i] != read[role][i]:
                        _put(new, self.columns[role], cells[i])
            if renamed:
                self._rename(new, kind, renamed)
            yield old, new, kind is Kind.WORD

    def _rename(self, row: list[str], kind: Kind, names: Mapping[str, str]) -> None:
        if kind is Kind.COMMENT:
            if "sentence" in names and key_and_value(row[0])[0] == "sent_id":
                later_lines = row[0].splitlines()[1:]
                row[0] = "\n".join([f"# sent_id = {names['sentence']}", *later_lines])
        elif kind is not Kind.HEADER:
            for role in names.keys() & self.columns.keys():
                if cell_at(row, self.columns[role]) or (role == "document" and kind is Kind.WORD):
                    _put(row, self.columns[role], names[role])

    def _has_whole_sorted_sheet(self) -> bool:
        if not (self._survey.first and (n_rows := self._survey.first.source.get("n_rows"))):
            return False
        lines = [
            line for sentence in self._survey for line in sentence.source.get("row_lines", [0])
        ]
        return len(lines) == len(set(lines)) == n_rows

    def rows(self) -> Iterator[list[str]]:
        yield from self.top()
        if self._has_whole_sorted_sheet():
            placed = {
                line: new
                for sentence in self._survey
                for line, (_, new, _) in zip(
                    sentence.source["row_lines"], self.own_rows(sentence), strict=True
                )
            }
            yield from (placed[line] for line in sorted(placed))
            return
        needs_gap = False
        ends, column = self.layout["ends"], self.columns.get("sentence")
        for sentence in self._survey:
            if needs_gap and not filled_cells(sentence.source["rows"], column):
                yield []
            yield from chain.from_iterable(skipped(sentence, BEFORE, *FORMATS))
            rows = list(self.own_rows(sentence))
            yield from (new for _, new, _ in rows)
            yield from chain.from_iterable(skipped(sentence, AFTER, *FORMATS))
            needs_gap = rows[-1][2] and ends in ("rows", "sentence")


def _put(row: list[str], column: int, cell: str) -> None:
    row += [BLANK] * (column + 1 - len(row))
    row[column] = cell
