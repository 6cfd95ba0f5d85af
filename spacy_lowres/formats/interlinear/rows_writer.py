"""Write a sentence a row: patch the sheet that the sentences came from, or make a CLDF table."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path

from ...core.errors import LowresError
from ...core.words import BLANK
from ..faults import LineError
from ..losses import Losses
from ..morphemes import NAMES_OWN_GLOSSES, fill_gaps, follows_morphemes, is_change, with_gaps
from ..notes import languages_left_out, note_of
from ..original_files import original_bytes
from ..sentence import Sentence, one_line
from ..sheets.gloss_columns import fits_one_column
from ..sheets.rows import cell_at, number_at
from ..sheets.workbook_patch import Changes
from ..spooled_corpus import SpooledCorpus, check_same_words, spool_corpus
from .rows_columns import TAB, TIER_ROLES
from .rows_files import CLDF, CLDF_REQUIRED, ROW_FORMATS, can_keep_layout, save_new, save_patched
from .rows_items import AlignedRow, Tier, joined_items
from .rows_reader import Table, cells_by_role

_CLDF_HEADERS = dict(zip(("sentence", "language", "text"), CLDF_REQUIRED, strict=True)) | {
    "morphemes": "Analyzed_Word",
    "gloss": "Gloss",
    "morpheme_glosses": "Gloss",
    "translation": "Translated_Text",
    "comments": "Comment",
    "document": "Text_ID",
    "word": "Words",
    "tag": "Part_of_Speech",
    "morpheme_tags": "Morpheme_Tags",
}
_PLAIN_HEADERS = {"morphemes": "Morphemes", "tag": "POS", "translation": "Translation"}
_NOT_IN_ID = re.compile(r"^-|[^a-zA-Z0-9_-]")
# ISO 639's code for a language that is not named.
_UNDETERMINED = "und"


def write_rows(sentences: Iterable[Sentence], path: Path, losses: Losses, *, format: str) -> None:
    with spool_corpus(sentences, losses) as corpus:
        first = corpus.first
        fits = first and can_keep_layout(Path(first.path), path)
        if first and fits and (content := original_bytes(corpus, format)) is not None:
            sheet = _PatchedTable(corpus, first)
            saved, added = sheet.table["saved"], sheet.added.values()
            save_patched(content, saved, sheet.changes(), sheet.columns, added, path)
            return
        for sentence in corpus:
            if sentence.format == format:
                losses.note_rebuilt(sentence)
        table = _NewTable(corpus)
        save_new(table.rows(), path, len(table.headers))


def _tiers(sentence: Sentence, corpus: SpooledCorpus, *, shares: bool) -> dict[str, list[str]]:
    """Each tier's cell for each word. With `shares`, both kinds of glosses are under `gloss`."""
    tiers = {role: sentence.values(role) for role in TIER_ROLES if role != "tag"}
    if shares:
        tiers |= {"gloss": corpus.glosses(sentence), "morpheme_glosses": [BLANK] * len(sentence)}
    return tiers | {"tag": corpus.tags(sentence)}


def _item(text: str, separator: str, losses: Losses) -> str:
    """The text, spelled so that it is read as one item."""
    item = one_line(TAB.sub(" ", text))
    item = item.replace(" ", ".") if separator == " " else item
    if item != text:
        losses.add("the spaces and tabs inside glosses and tags")
    return item


class _PatchedTable:
    """The sheet that the sentences came from, with a column `added` for each new tier."""

    def __init__(self, corpus: SpooledCorpus, first: Sentence) -> None:
        self._corpus = corpus
        self.table: Table = first.source["table"]
        own = dict(self.table["columns"])
        is_named = first.source[NAMES_OWN_GLOSSES]
        fits = not corpus.has_two_glosses if "gloss" in own else fits_one_column(corpus)
        self._shares = fits and not is_named
        self._headers = _CLDF_HEADERS | ({} if first.format == CLDF else _PLAIN_HEADERS)
        if not self._shares:
            self._headers |= {"gloss": "Word_Gloss", "morpheme_glosses": "Morpheme_Glosses"}
        self._old_roles = dict(zip(own, own, strict=True))
        if not self._shares and not is_named and "gloss" in own and self._has_typed_morphemes():
            own["morpheme_glosses"] = own.pop("gloss")
            self._old_roles["morpheme_glosses"] = self._old_roles.pop("gloss")
        filled = {role for each in corpus for role, tier in self._tiers(each).items() if any(tier)}
        filled |= corpus.layers & {"translation"}
        wanted = [role for role in (*TIER_ROLES, "translation") if role in filled - own.keys()]
        if self.table["header_line"] is None:
            names = (role.replace("_", " ") for role in wanted)
            corpus.losses.add(*(f"the {name} column, which needs a header row" for name in names))
            wanted = []
        self.added = dict(zip(wanted, count(self.table["width"])))
        self.columns = own | self.added

    def _tiers(self, sentence: Sentence) -> dict[str, list[str]]:
        return _tiers(sentence, self._corpus, shares=self._shares)

    def _aligned(self, sentence: Sentence) -> AlignedRow:
        cells = cells_by_role(sentence.source["row"], self.table["columns"])
        return AlignedRow(sentence.lines[0], cells, self.table["separator"])

    def _has_typed_morphemes(self) -> bool:
        """Whether the sheet's one column of glosses has mostly those of morphemes."""
        rows = (row for row in map(self._aligned, self._corpus) if "gloss" in row.tiers)
        votes = [follows_morphemes(row.values("morphemes"), row.values("gloss")) for row in rows]
        return 2 * sum(votes) >= len(votes)

    def changes(self) -> Changes:
        changes = {each.lines[0]: cells for each in self._corpus if (cells := self._changed(each))}
        if self.added and (line := self.table["header_line"]):
            changes[line] = {column: self._headers[role] for role, column in self.added.items()}
        return changes

    def _changed(self, sentence: Sentence) -> dict[int, str]:
        row, aligned = sentence.source["row"], self._aligned(sentence)
        check_same_words(sentence, aligned.forms)
        changed = {}
        for role, values in self._tiers(sentence).items():
            cell = self._patched_cell(aligned, self._old_roles.get(role, BLANK), values)
            if cell is not None and role in self.columns:
                changed[role] = cell
        if changed:
            self._check_words(sentence, cells_by_role(row, self.columns) | changed)
        translation = sentence.value("translation")
        old = one_line(cell_at(row, self.table["columns"].get("translation")))
        if "translation" in self.columns and translation != old:
            changed["translation"] = translation
        return {self.columns[role]: cell for role, cell in changed.items()}

    def _patched_cell(self, row: AlignedRow, role: str, values: Sequence[str]) -> str | None:
        """The cell that had this role, with the items that differ replaced. None if none does."""
        read, written, losses = row.values(role), row.written(role), self._corpus.losses
        # A new tier gets its items where the others have theirs.
        model = next(iter(row.tiers.values()), None)
        tier = row.tiers.get(role) or Tier(
            {place: [] for place in (model.items if model else row.places)},
            model.separator if model else self.table["separator"],
        )
        new = {i: value for i, value in enumerate(values) if is_change(read[i], value)}
        if role == "tag":  # A partly tagged word was read as having no tag.
            new = {i: tag if read[i] else fill_gaps(written[i], tag) for i, tag in new.items()}
        if any(with_gaps(new[i]) for i in new.keys() - tier.items.keys()):
            losses.add("the tags and glosses of punctuation that has no item of its own")
        new = {i: value for i, value in new.items() if i in tier.items and value != written[i]}
        if not new:
            return None
        items = [
            _item(new[i], tier.separator, losses) if i in new else tier.separator.join(old)
            for i, old in tier.items.items()
        ]
        # The placeholders of a tier that has been cleared would keep nothing in its place.
        is_cleared = not any(new.get(i, with_gaps(old)) for i, old in enumerate(written))
        forms = [row.forms[i] for i in tier.items]
        return BLANK if is_cleared else joined_items(items, forms, tier.separator)

    def _check_words(self, sentence: Sentence, cells: Mapping[str, str]) -> None:
        """New morphemes may change how the row's words are read."""
        try:
            forms = AlignedRow(sentence.lines[0], cells, self.table["separator"]).forms
        except LineError:
            raise LowresError(
                f"{sentence.path}, line {sentence.lines[0]}: with these morphemes, the row would "
                "not line up. Give its text a word for each analysed one, or write CoNLL-U."
            ) from None
        if forms != sentence.forms:
            self._corpus.losses.add("the spelling of words that depends on their morphemes")


class _NewTable:
    """A CLDF example table. What CLDF has no column for goes into further ones."""

    def __init__(self, corpus: SpooledCorpus) -> None:
        self._corpus = corpus
        layers = corpus.layers
        self._shares = not layers & {"gloss", "morpheme_glosses"} or fits_one_column(corpus)
        filled = {role for cells in self._cells() for role, cell in cells.items() if cell}
        filled |= {"sentence", "language", "text", "morphemes", "gloss", "translation"}
        self.headers = {role: name for role, name in _CLDF_HEADERS.items() if role in filled}
        if not self._shares:
            self.headers = {
                "morpheme_glosses" if role == "gloss" else role: name
                for role, name in self.headers.items()
            } | {"gloss": "Word_Gloss"}

    def rows(self) -> Iterator[list[str]]:
        yield list(self.headers.values())
        for cells in self._cells():
            yield [cells.get(role, BLANK) for role in self.headers]

    def _cells(self) -> Iterator[dict[str, str]]:
        losses, document = self._corpus.losses, BLANK
        ids: set[str] = set()
        for number, sentence in enumerate(self._corpus, 1):
            name = sentence.value("sent_id")
            id = _NOT_IN_ID.sub("_", name) or str(number)
            while id in ids:
                id += f"-{number}"
            ids.add(id)
            if name and id != name:
                losses.add("sent_id")
            if sentence.has("document"):
                if sentence.value("document") in (BLANK, document):
                    losses.add("document")
                document = sentence.value("document")
            else:  # A selection may lack the sentence that starts the text.
                document = _text_id_of(sentence) or document
            losses.add(*languages_left_out(sentence))
            yield self._word_cells(sentence) | {
                "sentence": id,
                "language": _language_of(sentence),
                "document": document,
                "translation": sentence.value("translation"),
                "comments": "\n".join(map(note_of, sentence.values("comments"))),
            }

    def _word_cells(self, sentence: Sentence) -> dict[str, str]:
        """The text and the tiers. The words are listed too if the text does not show them."""
        losses = self._corpus.losses
        tiers = _tiers(sentence, self._corpus, shares=self._shares)
        tiers = {role: [_item(v, "\t", losses) for v in values] for role, values in tiers.items()}
        text, everywhere = sentence.text(), range(len(sentence))

        def laid_out(tiers: Mapping[str, list[str]], places: Sequence[int]) -> dict[str, str]:
            forms = [sentence.forms[i] for i in places]
            items = {role: [own[i] for i in places] for role, own in tiers.items()}
            return {"text": text} | {r: joined_items(own, forms, "\t") for r, own in items.items()}

        # Punctuation that touches a word has an item only if some tier needs one for it.
        plain = AlignedRow(0, {"text": text}, "\t")
        for places in [plain.places] * (plain.forms == sentence.forms) + [list(everywhere)]:
            if _reads_as(cells := laid_out(tiers, places), sentence.forms, tiers):
                return cells
        words = [_item(form, "\t", losses) for form in sentence.forms]
        cells = laid_out(tiers | {"word": words}, everywhere)
        if sentence.has("spacing") and not any(AlignedRow(0, cells, "\t").touch_next()):
            losses.add("spacing")
        return cells


def _reads_as(cells: Mapping[str, str], forms: list[str], tiers: Mapping[str, list[str]]) -> bool:
    try:
        row = AlignedRow(0, cells, "\t")
    except LineError:
        return False
    has_tiers = all(row.written(role) == values for role, values in tiers.items())
    return row.forms == forms and has_tiers and not row.ignores_text


def _text_id_of(sentence: Sentence) -> str:
    source = sentence.source
    if sentence.format in ROW_FORMATS:
        return number_at(source["row"], source["table"]["columns"].get("document"))
    return BLANK


def _language_of(sentence: Sentence) -> str:
    source = sentence.source
    if sentence.format in ROW_FORMATS:
        return cell_at(source["row"], source["table"]["columns"].get("language")) or _UNDETERMINED
    return source.get("lang") or _UNDETERMINED
