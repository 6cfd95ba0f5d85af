"""Sentences as the rows of a sheet: those that they came from, filled in, or new ones."""

from collections.abc import Iterator, Sequence
from itertools import chain

from ..progress import logger
from ..words import BLANK, NO_FEATURES
from .sentence import Sentence
from .sheet import FORMATS, LAYER_ROLES, Layout, is_word_row, value_at
from .sheet_layout import ROLES, Cells, cell_at
from .skipped import AFTER, BEFORE, skipped
from .survey import Survey, check_same_words


class Sheet:
    """The sentences' own layout if they share one, with a column added for each new layer."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self.source = _shared_layout(survey)
        own = self.source["columns"] if self.source else {}
        self._has_gloss = self.source is None or "gloss" in own
        wanted = [role for role in self._wanted(own) if role not in own]
        if self.source and not self.source["header_line"]:
            # Any other column would leave the layout in doubt.
            if lost := [role for role in wanted if role not in ("tag", "chunk", "id")]:
                logger.warning("Left out: %s. Give the sheet a header to keep it.", ", ".join(lost))
            wanted = [role for role in wanted if role in ("tag", "chunk")]
        width = self.source["width"] if self.source else 0
        self._added = {role: column for column, role in enumerate(wanted, width)}
        self.columns = own | self._added

    def _wanted(self, own: dict[str, int]) -> list[str]:
        roles = self._survey.layers & set(LAYER_ROLES) - {"upos", "xpos", "misc"}
        tags = self._survey.layers & {"upos", "xpos"}
        has_header = self.source is None or self.source["header_line"]
        if own.keys() & {"upos", "xpos"}:
            roles |= tags
        elif has_header and "tag" not in own and len(tags) == 2:
            roles |= tags if self._survey.has_two_tags else {"tag"}
        elif tags or self.source is None:
            roles.add("tag")
        if "head" in roles and "head" not in own:
            roles.add("id")
        if any(any(self._misc(s)) for s in self._survey):
            roles.add("misc")
        if self.source is None:
            roles |= {"sentence", "word"}
            roles |= self._survey.layers & {"translation", "gloss"}
        return [role for role in ROLES if role in roles]

    def _misc(self, sentence: Sentence) -> list[str]:
        """Less what has a column of its own."""
        apart = ("Chunk=", "Gloss=") if self._has_gloss else ("Chunk=",)
        return [
            misc and "|".join(item for item in misc.split("|") if not item.startswith(apart))
            for misc in sentence.cells["misc"]
        ]

    def top(self) -> list[list[str]]:
        """The titles and the header."""
        if self.source is None:
            return [list(self.columns)]
        rows = [list(row) for row in self.source["top"]]
        for role, column in self._added.items() if self.source["header_line"] else ():
            _put(rows[-1], column, role)
        return rows

    def _values(self, sentence: Sentence) -> dict[str, Sequence[str]]:
        values = sentence.cells | {
            "tag": self._survey.tags(sentence) if "tag" in self.columns else [],
            "feats": [BLANK if own == NO_FEATURES else own for own in sentence.cells["feats"]],
            "head": sentence.values("head"),
            "misc": self._misc(sentence),
            "id": [str(number) for number in range(1, len(sentence) + 1)],
        }
        roles = (*LAYER_ROLES, *self._added.keys() & {"id"})
        return {role: values[role] for role in roles if role in self.columns}

    def word_rows(self, sentence: Sentence) -> Iterator[tuple[Cells, list[str]]]:
        """Each word's row in its source, as it was and as it is now."""
        assert self.source
        rows = [row for row in sentence.source["rows"] if is_word_row(row, self.source)]
        check_same_words(sentence, [cell_at(row, self.columns["word"]) for row in rows])
        values = self._values(sentence)
        for i, old in enumerate(rows):
            new = list(old)
            for role, cells in values.items():
                if role in self._added or cells[i] != value_at(old, self.columns[role]):
                    _put(new, self.columns[role], cells[i])
            yield old, new

    def rows(self) -> Iterator[list[str]]:
        yield from self.top()
        if self.source is None:
            yield from self._new_rows()
            return
        needs_gap = False
        for sentence in self._survey:
            if needs_gap and not (self.source["ends"] == "sentence" and _name(sentence)):
                yield []
            yield from chain.from_iterable(skipped(sentence, BEFORE, *FORMATS))
            words = self.word_rows(sentence)
            for row in sentence.source["rows"]:
                is_word = is_word_row(row, self.source)
                yield next(words)[1] if is_word else list(row)
            yield from chain.from_iterable(skipped(sentence, AFTER, *FORMATS))
            needs_gap = is_word and self.source["ends"] in ("rows", "sentence")

    def _new_rows(self) -> Iterator[list[str]]:
        previous = BLANK
        for number, sentence in enumerate(self._survey, 1):
            name = sentence.comment("sent_id") or str(number)
            previous = name = f"{name}-{number}" if name == previous else name
            values = self._values(sentence) | {
                "sentence": [name] * len(sentence),
                "word": sentence.forms,
                "gloss": sentence.values("gloss"),
                "translation": [sentence.value("translation")] + [BLANK] * (len(sentence) - 1),
            }
            yield from map(list, zip(*(values[role] for role in self.columns), strict=True))


def _put(row: list[str], column: int, cell: str) -> None:
    row += [BLANK] * (column + 1 - len(row))
    row[column] = cell


def _name(sentence: Sentence) -> str:
    column = sentence.source["layout"]["columns"].get("sentence")
    return next(filter(None, (cell_at(row, column) for row in sentence.source["rows"])), BLANK)


def _shared_layout(survey: Survey) -> Layout | None:
    """None also where two sentences with one id would run together."""
    layout = survey.first.source.get("layout") if survey.first else None
    previous = BLANK
    for sentence in survey if layout else ():
        if sentence.source.get("layout") != layout or _name(sentence) == previous != BLANK:
            logger.warning("These sentences need a new sheet, without their other columns.")
            return None
        previous = _name(sentence)
    return layout
