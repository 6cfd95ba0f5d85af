"""Turn sentences into a sheet's rows, by patching the rows they came from or making new ones."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, count

from ...core.errors import LowresError
from ...core.layers import LAYERS, TIERS
from ...core.progress import logger
from ...core.words import BLANK, NO_FEATURES
from ...tagging.tag_columns import UPOS
from ..digests import IS_PICKED, SOURCE_DIGEST, SOURCE_NUMBER
from ..morphemes import is_change
from ..sentence import Sentence, key_and_value, sentence_id, translation_language
from ..skipped import AFTER, BEFORE, skipped
from ..spooled_corpus import SpooledCorpus, check_same_words
from .blocks import position_of
from .cells import RowKind, filled_cells, row_kind, sentence_comments, word_values
from .gloss_columns import GlossColumns, fits_one_column, patched_gloss_columns
from .headers import COLUMN_ORDER, MISC_LAYERS, ROLES, WORD_LAYERS, translation_header
from .layout import SheetLayout
from .predictions import MODEL_LABELS, with_probs
from .reader import SHEET_FORMATS
from .rows import Cells, cell_at, number_at, put_cell, value_at

# The key of the CoNLL-U comment that holds the name in each of these columns.
_NAME_KEYS = {"sentence": "sent_id", "document": "newdoc id"}
_WORD_GLOSS = "word gloss"
_TOKEN_KINDS = (RowKind.WORD, RowKind.NON_WORD)


def output_sheet(corpus: SpooledCorpus) -> "PatchedSheet | NewSheet":
    """The sentences' original sheet if they all have the same layout, or else a new one."""
    if layout := _shared_layout(corpus):
        return PatchedSheet(corpus, layout)
    for sentence in corpus:
        if sentence.format in SHEET_FORMATS:
            corpus.losses.note_rebuilt(sentence)
    return NewSheet(corpus)


def _shared_layout(corpus: SpooledCorpus) -> SheetLayout | None:
    """The layout that all sentences share, unless two with the same id would merge in it."""
    first = corpus.first
    if not (first and first.format in SHEET_FORMATS and (layout := first.source.get("layout"))):
        return None
    columns, open_id = layout["columns"], BLANK
    for sentence in corpus:
        if "document" in columns and sentence.value("document"):
            open_id = BLANK
        if sentence.source.get("layout") != layout or sentence.value("sent_id") == open_id != BLANK:
            return None
        if "id" not in columns and "sentence" in columns:
            rows = sentence.source["rows"]
            kinds = (row_kind(row, layout) for row in rows)
            has_header = len(rows) > len(sentence) and RowKind.HEADER in kinds
            open_id = BLANK if has_header else sentence.value("sent_id")
    return layout


def _word_roles(
    corpus: SpooledCorpus, own: Collection[str], *, has_header: bool = True
) -> set[str]:
    """The word-level columns that the corpus needs, in a sheet that already has `own`."""
    roles = corpus.layers & set(WORD_LAYERS) - {"upos", "xpos"}
    if "spacing" in corpus.layers:
        roles.add("misc")
    if "misc" in own:  # Those layers stay in the existing `misc` column.
        roles -= set(MISC_LAYERS)
    tags = corpus.layers & {"upos", "xpos"}
    has_two = has_header and "tag" not in own and len(tags) == 2 and corpus.has_two_tags
    if "upos" in own or "xpos" in own or has_two:
        return roles | tags
    return roles | {"tag"} if tags else roles


def _word_cells(
    sentence: Sentence, roles: Collection[str], corpus: SpooledCorpus, glosses: GlossColumns
) -> dict[str, list[str]]:
    layers = (role for role in WORD_LAYERS if role in roles and role != "misc")
    values = {role: sentence.values(role) for role in layers}
    if "feats" in roles:
        values["feats"] = [BLANK if own == NO_FEATURES else own for own in values["feats"]]
    if "tag" in roles:
        values["tag"] = corpus.tags(sentence)
    if "misc" in roles:  # Leave out the layers that have their own columns.
        keys = (LAYERS[role].key for role in values if role != "tag")
        values["misc"] = sentence.misc_without(tuple(f"{key}=" for key in keys if key))
    return with_probs(sentence, values | glosses.cells(sentence, values, corpus))


def _numbers(sentence: Sentence) -> list[str]:
    return [str(number) for number in range(1, len(sentence) + 1)]


def _numbers_in_source_are_distinct(corpus: SpooledCorpus) -> bool:
    """Whether the sentences that have no id can go by their numbers in their source files."""
    ids, numbers = set(), []
    for sentence in corpus:
        if id := sentence.value("sent_id"):
            ids.add(id)
        elif SOURCE_NUMBER in sentence.source:
            numbers.append(str(sentence.source[SOURCE_NUMBER]))
        else:
            return False
    return len(set(numbers) - ids) == len(numbers)


def _needs_upos_header(sentence: Sentence) -> bool:
    """Whether its UPOS would come back otherwise from a `tag` column, which is read as XPOS too."""
    has_own_columns = sentence.format and not sentence.tags
    is_upos_alone = has_own_columns and sentence.has("upos") and not sentence.has("xpos")
    return bool(is_upos_alone) or not UPOS.issuperset(filter(None, sentence.cells["upos"]))


class NewSheet:
    """A new sheet, with a column for each layer that the sentences have.

    Every row has its sentence's id and its own number, so that sorting loses nothing.
    """

    n_top_rows = 1

    def __init__(self, corpus: SpooledCorpus) -> None:
        self._corpus = corpus
        self._translation_key = self._commonest_translation_key()
        roles = {"sentence", "id", "word"} | _word_roles(corpus, ())
        self._glosses = GlossColumns.APART
        if fits_one_column(corpus):
            self._glosses, roles = GlossColumns.SHARED, roles - {"morpheme_glosses"} | {"gloss"}
        if "tag" in roles and any(map(_needs_upos_header, corpus)):
            roles = roles - {"tag"} | (corpus.layers & {"upos", "xpos"})
        # Without a `deps` column, empty nodes would read back as inserted words.
        if "empty_nodes" in corpus.layers:
            roles.add("deps")
        # An empty column invites tagging, but is in the way where a model has no tags to correct.
        is_predicted = corpus.first and MODEL_LABELS in corpus.first.source
        if not (is_predicted or roles & {"upos", "xpos"}):
            roles.add("tag")
        for sentence, cells in self._with_sentence_cells():
            roles.update(role for role, cell in cells.items() if cell)
            for line in (*sentence.multiwords, *sentence.empty_nodes):
                roles.update(_line_cells(line, roles))
        self._keeps_numbers = _numbers_in_source_are_distinct(corpus)
        self.columns = {role: i for i, role in enumerate(sorted(roles, key=COLUMN_ORDER.index))}

    def _commonest_translation_key(self) -> str:
        keys = Counter(
            key
            for sentence in (self._corpus if "translation" in self._corpus.layers else ())
            for key, value in map(key_and_value, sentence.comments)
            if (key == "translation" or translation_language(key))
            and value == sentence.value("translation")
        )
        return max(keys, key=keys.__getitem__, default="translation")

    def _with_sentence_cells(self) -> Iterator[tuple[Sentence, dict[str, str]]]:
        """Yield each sentence and its cells. What has no column goes under `comments`."""
        roles = {key: role for role, key in _NAME_KEYS.items()}
        roles[self._translation_key] = "translation"
        document = last_named = BLANK
        for sentence in self._corpus:
            cells, others = {}, []
            for comment in sentence.comments:
                key, value = key_and_value(comment)
                role = roles.get(key)
                repeats_name = role == "document" and value == last_named
                if role and value and role not in cells and not repeats_name:
                    cells[role] = value
                elif key != "text" or value != sentence.text():
                    others.append(comment.replace("\t", " "))
            if sentence.has("document"):
                document = cells.get("document", BLANK)
                last_named = document or last_named
            cells[SOURCE_DIGEST] = sentence.source.get(SOURCE_DIGEST, BLANK)
            yield sentence, cells | {"document": document, "comments": "\n".join(others)}

    def rows(self) -> Iterator[list[str]]:
        headers = {"translation": translation_header(self._translation_key)}
        if self._glosses is GlossColumns.APART and "morpheme_glosses" not in self.columns:
            headers["gloss"] = _WORD_GLOSS
        yield [headers.get(role) or role.replace("_", " ") for role in self.columns]
        for place, (sentence, cells) in enumerate(self._with_sentence_cells(), 1):
            number = sentence.source.get(SOURCE_NUMBER) if self._keeps_numbers else place
            shared = {role: cells.pop(role) for role in ("document", SOURCE_DIGEST)}
            shared["sentence"] = cells.pop("sentence", str(number))
            values = _word_cells(sentence, self.columns, self._corpus, self._glosses)
            values |= {"id": _numbers(sentence), "word": sentence.forms}
            words = zip(*values.values(), strict=True)
            rows = [dict(zip(values, word, strict=True)) for word in words]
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


class PatchedSheet:
    """The sheet that the sentences came from, with a column `added` for each new layer."""

    def __init__(self, corpus: SpooledCorpus, layout: SheetLayout) -> None:
        self._corpus, self.layout, self.n_top_rows = corpus, layout, len(layout["top"])
        own = dict(layout["columns"])
        if "morph" in own:
            own.setdefault("morphemes", own["morph"])
            if layout.get("morph_takes_feats"):
                own.setdefault("feats", own["morph"])
        roles = _word_roles(corpus, own, has_header=bool(layout["header_line"]))
        self._glosses, own, gloss_roles = patched_gloss_columns(corpus, layout, own)
        roles = roles - {"gloss", "morpheme_glosses"} | gloss_roles
        self._old_columns = {r: i for r, i in own.items() if r == "morph" or i != own.get("morph")}
        if "head" in roles and "head" not in own:
            roles.add("id")
        changes = map(self._changed_names, corpus)
        if "document" in corpus.layers and any("document" in names for names in changes):
            roles.add("document")
        # A whole sheet replaces its source, whereas a selection has to be merged back into it.
        self._is_selection = bool(layout["header_line"]) and all(
            IS_PICKED in each.source and SOURCE_DIGEST in each.source for each in corpus
        )
        self._keeps_numbers = self._is_selection and _numbers_in_source_are_distinct(corpus)
        if self._is_selection:
            roles.add(SOURCE_DIGEST)
        if self._keeps_numbers and not all(each.value("sent_id") for each in corpus):
            roles.add("sentence")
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
            is_own_gloss = role == "gloss" and self._glosses is GlossColumns.APART
            put_cell(rows[-1], column, _WORD_GLOSS if is_own_gloss else role.replace("_", " "))
        return rows

    def _changed_names(self, sentence: Sentence) -> dict[str, str]:
        """The sentence's id and text name where its rows differ, as after joining files."""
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
            return {role: n for role, n in names.items() if (_NAME_KEYS[role], n) not in listed}
        return names

    def _cells_for_merging(self, sentence: Sentence) -> dict[int, str]:
        """What a selection adds to each of a sentence's rows, by column."""
        cells = {SOURCE_DIGEST: sentence.source[SOURCE_DIGEST]} if self._is_selection else {}
        id = sentence.value("sent_id")
        if self._keeps_numbers and ("sentence" in self.added or not id):
            cells["sentence"] = id or str(sentence.source[SOURCE_NUMBER])
        return {self.columns[role]: cell for role, cell in cells.items()}

    def patched_rows(self, sentence: Sentence) -> Iterator[tuple[Cells, list[str], bool]]:
        """Yield each of a sentence's rows as old cells, new cells and whether it is a word."""
        rows = sentence.source["rows"]
        kinds = [row_kind(row, self.layout) for row in rows]
        words = [row for row, kind in zip(rows, kinds, strict=True) if kind is RowKind.WORD]
        check_same_words(sentence, [cell_at(row, self.columns["word"]) for row in words])
        values = _word_cells(sentence, self.columns, self._corpus, self._glosses)
        read, _ = word_values(words, self.layout | {"columns": self._old_columns})
        if "id" in self.added or ("id" in self.columns and any(values.get("head", ()))):
            # Heads refer to word numbers, so close any gap left by deleting or inserting a row.
            values["id"] = _numbers(sentence)
            read["id"] = [number_at(row, self.columns["id"]) for row in words]
            if RowKind.NON_WORD in kinds and values["id"] != read["id"]:
                raise LowresError(
                    f"{sentence.path}, line {sentence.lines[0]}: heads need the words to be "
                    "numbered from 1 with no gap. Renumber this sentence, and its ids such as 1-2."
                )
        renamed, places = self._changed_names(sentence), count()
        for_merging = self._cells_for_merging(sentence)
        for old, kind in zip(rows, kinds, strict=True):
            new = list(old)
            if kind is RowKind.WORD:
                i = next(places)
                for role, cells in values.items():
                    differs = is_change if role in TIERS else str.__ne__
                    if role in self.added or differs(read[role][i], cells[i]):
                        put_cell(new, self.columns[role], cells[i])
            for column, cell in for_merging.items() if kind in _TOKEN_KINDS else ():
                put_cell(new, column, cell)
            if renamed:
                self._rename(new, kind, renamed)
            yield old, new, kind is RowKind.WORD

    def _rename(self, row: list[str], kind: RowKind, names: Mapping[str, str]) -> None:
        if kind is RowKind.COMMENT:
            if "sentence" in names and key_and_value(row[0])[0] == "sent_id":
                later_lines = row[0].splitlines()[1:]
                row[0] = "\n".join([f"# sent_id = {names['sentence']}", *later_lines])
        elif kind is not RowKind.HEADER:
            for role in names.keys() & self.columns.keys():
                is_required = role == "document" and kind is RowKind.WORD
                if is_required or cell_at(row, self.columns[role]):
                    put_cell(row, self.columns[role], names[role])

    def _has_whole_sorted_sheet(self) -> bool:
        if not (self._corpus.first and (n_rows := self._corpus.first.source.get("n_rows"))):
            return False
        lines = [line for each in self._corpus for line in each.source.get("row_lines", [0])]
        return len(lines) == len(set(lines)) == n_rows

    def rows(self) -> Iterator[list[str]]:
        yield from self.top()
        if self._has_whole_sorted_sheet():
            placed: dict[int, list[str]] = {}  # The rows go back into the user's sorted order.
            for sentence in self._corpus:
                new_rows = (new for _, new, _ in self.patched_rows(sentence))
                placed.update(zip(sentence.source["row_lines"], new_rows, strict=True))
            yield from (placed[line] for line in sorted(placed))
            return
        needs_gap = False
        ends, column = self.layout["ends"], self.columns.get("sentence")
        for sentence in self._corpus:
            if needs_gap and not filled_cells(sentence.source["rows"], column):
                yield []
            yield from chain.from_iterable(skipped(sentence, BEFORE, *SHEET_FORMATS))
            rows = list(self.patched_rows(sentence))
            yield from (new for _, new, _ in rows)
            yield from chain.from_iterable(skipped(sentence, AFTER, *SHEET_FORMATS))
            needs_gap = rows[-1][2] and ends in ("rows", "sentence")
