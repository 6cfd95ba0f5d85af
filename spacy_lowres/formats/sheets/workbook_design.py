"""Lay out a new workbook for the person who will correct it. None of this affects how it reads."""

from collections.abc import Mapping, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from ...core.limits import MAX_SHEET_ROWS
from ...core.words import BLANK
from ..digests import SOURCE_DIGEST
from ..spooled_corpus import SpooledCorpus
from .predictions import MODEL_LABELS, PredictedCell
from .rows import Cells, cell_at, column_letter
from .workbook_rows import StyleOf, format_as_text, rows_xml, save_with_rows, text_style
from .writer import NewSheet, PatchedSheet

# The hidden sheet of the dropdowns' labels. A list within a rule could not be long or have commas.
LABELS_SHEET = "lowres labels"

_LABELLED_ROLES = ("tag", "upos", "xpos", "deprel")
# These are narrow and grey. If they were hidden, a selection for sorting could miss them.
_BOOKKEEPING_ROLES = ("morpheme_entries", SOURCE_DIGEST)
# A predicted cell gets the first colour whose limit its probability is below.
_SHADES = ((0.5, "FFF8CBAD"), (0.8, "FFFFF2CC"))
_HEADER_COLOUR, _GREY = "FFD9E1F2", "FF808080"
_ROWS_MEASURED = 1000
# In characters.
_NARROW, _WIDEST, _TRANSLATION_WIDTH, _PADDING = 4, 28, 50, 2


def write_for_correcting(sheet: NewSheet | PatchedSheet, corpus: SpooledCorpus, path: Path) -> None:
    import openpyxl

    book = openpyxl.Workbook()
    page = book.active
    page.title = "corpus"
    columns, n_top = sheet.columns, sheet.n_top_rows
    labels = _labels(corpus, columns)  # First, since the corpus allows one pass at a time.
    rows = sheet.rows()
    sample = list(islice(rows, _ROWS_MEASURED))
    if n_top:
        page.freeze_panes = f"A{n_top + 1}"
    # Titles above the header do not count towards the widths.
    width = _format_columns(page, columns, sample[max(n_top - 1, 0) :])
    _rule_off_sentences(page, columns, n_top + 1, width)
    contents = {page.title: rows_xml(chain(sample, rows), _cell_styles(page, columns, n_top))}
    if labels:
        _add_dropdowns(page, columns, labels, n_top + 1)
        book.create_sheet(LABELS_SHEET).sheet_state = "hidden"
        style = text_style(page)
        contents[LABELS_SHEET] = rows_xml(zip_longest(*labels.values()), lambda *_: style)
    save_with_rows(book, path, contents)


def _format_columns(page: Any, columns: Mapping[str, int], sample: Sequence[Cells]) -> int:
    """Fit the columns to their cells, and return how many there are."""
    from openpyxl.styles import Alignment

    roles = {column: role for role, column in columns.items()}
    width = max([max(roles) + 1, *map(len, sample)])
    format_as_text(page, width)
    for column in range(width):
        role, own = roles.get(column), page.column_dimensions[column_letter(column)]
        longest = max((len(cell_at(row, column)) for row in sample), default=0)
        widest = _TRANSLATION_WIDTH if role == "translation" else _WIDEST
        own.width = _NARROW if role in _BOOKKEEPING_ROLES else min(longest + _PADDING, widest)
        own.alignment = Alignment(vertical="top", wrap_text=role == "translation")
    return width


def _cell_styles(page: Any, columns: Mapping[str, int], header_row: int) -> StyleOf:
    from openpyxl.styles import Alignment, Font, PatternFill

    def style(*, wraps: bool = False, **attributes: Any) -> int:
        return text_style(page, alignment=Alignment(vertical="top", wrap_text=wraps), **attributes)

    def font(**attributes: Any) -> Font:
        return Font("Calibri", 11, **attributes)

    plain = style()
    header = style(font=font(bold=True), fill=PatternFill("solid", _HEADER_COLOUR))
    shades = [(limit, style(fill=PatternFill("solid", colour))) for limit, colour in _SHADES]
    by_role = dict.fromkeys(_BOOKKEEPING_ROLES, style(font=font(color=_GREY)))
    by_role["translation"] = style(wraps=True)
    by_column = {columns[role]: own for role, own in by_role.items() if role in columns}

    def style_of(row: int, column: int, text: str) -> int:
        if isinstance(text, PredictedCell):
            return next((own for limit, own in shades if text.prob < limit), plain)
        return header if row == header_row else by_column.get(column, plain)

    return style_of


def _rule_off_sentences(page: Any, columns: Mapping[str, int], first_row: int, width: int) -> None:
    """Draw a line above each sentence. A rule does it, so the lines follow sorting and editing."""
    from openpyxl.formatting.rule import FormulaRule
    from openpyxl.styles import Border, Side

    if "sentence" in columns:
        cell = f"${column_letter(columns['sentence'])}{first_row}"
        starts_sentence = f'AND({cell}<>"",{cell}<>OFFSET({cell},-1,0))'
    elif "id" in columns:
        starts_sentence = f'${column_letter(columns["id"])}{first_row}&""="1"'
    else:  # Empty rows or punctuation end the sentences.
        return
    page.conditional_formatting.add(
        f"A{first_row}:{column_letter(width - 1)}{MAX_SHEET_ROWS}",
        FormulaRule(formula=[starts_sentence], border=Border(top=Side("thin", "FF000000"))),
    )


def _labels(corpus: SpooledCorpus, columns: Mapping[str, int]) -> dict[str, list[str]]:
    """The labels to offer for each role: those in the sheet, and any others of the model's."""
    used: dict[str, set[str]] = {role: set() for role in _LABELLED_ROLES if role in columns}
    for sentence in corpus if used else ():
        for role, labels in used.items():
            labels.update(corpus.tags(sentence) if role == "tag" else sentence.cells[role])
    known = dict(corpus.first.source.get(MODEL_LABELS, {})) if corpus.first else {}
    if "tag" in used:  # It may hold either kind of tag.
        tagsets = (known.get(name, ()) for name in ("upos", "xpos"))
        known["tag"] = max(tagsets, key=lambda tags: len(used["tag"].intersection(tags)))
    offered = {role: labels.union(known.get(role, ())) - {BLANK} for role, labels in used.items()}
    return {role: sorted(labels) for role, labels in offered.items() if labels}


def _add_dropdowns(
    page: Any, columns: Mapping[str, int], labels: Mapping[str, Sequence[str]], first_row: int
) -> None:
    """With no error message, a list only suggests, and a new label can still be typed."""
    from openpyxl.worksheet.datavalidation import DataValidation

    for place, (role, own) in enumerate(labels.items()):
        listed, letter = column_letter(place), column_letter(columns[role])
        dropdown = DataValidation(
            type="list",
            formula1=f"'{LABELS_SHEET}'!${listed}$1:${listed}${len(own)}",
            allow_blank=True,
            showErrorMessage=False,
            sqref=f"{letter}{first_row}:{letter}{MAX_SHEET_ROWS}",
        )
        page.add_data_validation(dropdown)
