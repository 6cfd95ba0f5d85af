"""Find a TEI document's sentences and words, in one pass."""

import re
from functools import cached_property
from typing import Any

from ...core.words import BLANK
from ..faults import LineError
from ..sentence import one_line
from . import tei_markup as markup
from .files import text_of
from .tei_bare_text import part_bare_tokens
from .tei_markup import ID, Unread, is_hyphen, is_translation, local_name, pointers, word_text
from .tei_units import Character, Gap, SentenceUnit, TeiToken, TeiWord

_ANALYSIS_ATTRIBUTES = frozenset({"pos", "lemma", "msd"})
_RUNS = re.compile(r"\s+|\S+")
# Every document has these elements, so leaving them out of a conversion loses nothing.
_FRAME = frozenset({"TEI", "teiCorpus", "text", "group", "body"})


def find_units(root: Any, unread: Unread) -> list[SentenceUnit]:
    """The sentences, in the order of their first words."""
    finder = _SentenceFinder(root, unread)
    finder.read_content(root, BLANK)
    finder.end_bare_word()
    languages = {
        markup.language_of(unit.element) for unit in finder.units if _has_marked_words(unit)
    }
    units = [unit for unit in finder.units if _should_read(unit, languages)]
    if len(units) < len(finder.units):
        unread["text that is not marked as words"] = None
    for unit in units:
        if any(token.bare for token in unit.tokens):
            unit.tokens = list(part_bare_tokens(unit.tokens))
    return units


def _has_marked_words(unit: SentenceUnit) -> bool:
    return any(token.elements for token in unit.tokens)


def _should_read(unit: SentenceUnit, languages: set[str]) -> bool:
    """Whether to keep a sentence. One with no marked word must be an <s> in the text's language."""
    if _has_marked_words(unit):
        return True
    if not unit.is_s or markup.language_of(unit.element) not in languages:
        return False
    return not any(map(is_translation, (unit.element, *unit.element.iterancestors())))


def _has_more(part: Any) -> bool:
    return part.get("part") in ("I", "M") or bool(part.get("next"))


def _is_continued_by(first: Any, second: Any) -> bool:
    """Whether two elements are successive parts of one word or sentence."""
    if second.get("part") in ("M", "F") and first.get("part") in ("I", "M"):
        return True
    following, preceding = pointers(first.get("next", BLANK)), pointers(second.get("prev", BLANK))
    return second.get(ID) in following or first.get(ID) in preceding


class _SentenceFinder:
    """Goes through a document in reading order, and gathers its tokens into `units`."""

    def __init__(self, root: Any, unread: Unread) -> None:
        self.units: list[SentenceUnit] = []
        self._unread = unread
        self._unit, self._gap = SentenceUnit(root, root), Gap.NOTHING
        # The bare word that is being read.
        self._bare: list[Character] = []
        self._gap_before_bare = Gap.NOTHING
        # The latest sentence that has words, and the latest <s> that awaits its next part.
        self._latest: SentenceUnit | None = None
        self._unfinished: tuple[Any, SentenceUnit] | None = None
        self._deleted_until: Any = None  # Inside a <delSpan>, the elements that end it.
        self._root = root
        self._has_next_pointers = any(word.get("next") for word in root.iter("{*}w"))
        # In a stanza whose punctuation marks the ends of sentences, a line of verse ends none.
        ends = (pc for pc in root.iter("{*}pc") if pc.get("unit") == "sentence")
        self._stanzas = {line.getparent() for pc in ends for line in pc.iterancestors("{*}l")}

    def read_content(self, element: Any, name: str) -> None:
        has_text = name not in markup.CONTAINERS
        if has_text and element.text:
            self._read_text(element.text, element, is_tail=False)
        for child, child_name in markup.read_children(element, self._unread):
            if child_name in markup.WORDS or (child_name and _stands_for_word(child, child_name)):
                self._read_word(child)
            elif child_name:
                self._read_element(child, child_name)
            if self._deleted_until is not None and child in self._deleted_until:
                self._deleted_until = None
            if has_text and child.tail:
                self._read_text(child.tail, child, is_tail=True)

    def _read_element(self, element: Any, name: str) -> None:
        if self._set_aside(element, name):
            self.end_bare_word()
            return
        self._note_markup(element, name)
        if name in markup.LINE_BREAKS and element.get("break") == "no":
            self._gap = Gap.JOINED
            return
        if name == "delSpan":
            self._deleted_until = self._end_of_span(element)
        if name in markup.INSIDE_WORDS:
            self.read_content(element, name)
            return
        self.end_bare_word()
        outer, latest, gap = self._unit, self._latest, self._gap
        is_aside = name in markup.ASIDES
        runs_on = outer.is_s or (name == "l" and element.getparent() in self._stanzas)
        starts_sentence = is_aside or name == "s" or (name in markup.BLOCKS and not runs_on)
        if starts_sentence:
            self._unit = self._unit_of(element, name)
        elif name in markup.BLOCKS or name in markup.LINE_BREAKS or name in ("line", "space"):
            self._gap = max(gap, Gap.LINE_END)
        self.read_content(element, name)
        self.end_bare_word()
        if starts_sentence and (is_aside or outer.is_s):  # The outer sentence continues.
            self._unit, self._latest, self._gap = outer, latest, gap
        elif starts_sentence:
            self._unit, self._gap = _next_in_block(outer), Gap.LINE_END

    def _set_aside(self, element: Any, name: str) -> bool:
        """Whether an element is kept out of the sentence, as a note on it or as unread text."""
        unit = self._unit
        if not unit.is_s and (name == "s" or name in markup.BLOCKS):
            return False
        is_comment = name in ("note", "gloss") and element.get("type") == "comment"
        is_note = is_comment or is_translation(element)
        if is_note and (unit.is_s or (unit.tokens and not _holds_words(element))):
            unit.notes.append(element)
            return True
        if name in markup.ASIDES or markup.is_running_text(element, name) or _holds_words(element):
            return False
        if has_text := bool(text_of(element)):
            self._unread[f"the text of <{name}>"] = None
        return has_text

    @cached_property
    def _by_id(self) -> dict[str, tuple[int, Any]]:
        """The elements that have an id or start a span, each with its place in the document."""
        everything = enumerate(self._root.iter("{*}*"))
        return {e.get(ID) or e: (i, e) for i, e in everything if len(e.attrib)}

    def _end_of_span(self, start: Any) -> set[Any]:
        """The element that ends a <delSpan>, with its ancestors, in case one of them is skipped."""
        place, end = self._by_id.get(start.get("spanTo", BLANK).removeprefix("#"), (-1, None))
        if end is None or place < self._by_id[start.get(ID) or start][0]:
            raise LineError(start.sourceline, "the spanTo of <delSpan> names no later element")
        return {end, *end.iterancestors()}

    def _unit_of(self, element: Any, name: str) -> SentenceUnit:
        """A new sentence, or the earlier one that this <s> continues."""
        text = element if name == "text" else self._unit.text
        unit = SentenceUnit(element, text, is_s=name == "s")
        if unit.is_s:
            if self._unfinished and _is_continued_by(self._unfinished[0], element):
                unit, self._unfinished = self._unfinished[1], None
            # Whole sentences may come between the parts of one that says that it has more.
            if _has_more(element) or not (self._unfinished and _has_more(self._unfinished[0])):
                self._unfinished = element, unit
        return unit

    def _note_markup(self, element: Any, name: str) -> None:
        if element.get("who"):
            self._unread["speakers"] = None
        if name == "s":
            if set(element.keys()) - {ID, "n", "part", "next", "prev", "who"}:
                self._unread["the attributes of sentences"] = None
        elif name in markup.NAMES:
            self._unread["named entities"] = None
        elif name == "delSpan":
            self._unread["deleted text"] = None
        elif name in markup.BLOCKS and name not in _FRAME:
            if name != "p" or len(element.attrib) or element.getprevious() is not None:
                self._unread["paragraphs and other divisions"] = None
        elif name not in _FRAME:
            self._unread["notes" if name == "note" else "other markup"] = None

    def _read_text(self, text: str, element: Any, *, is_tail: bool) -> None:
        if text.isspace():
            self._read_space(text)
        elif self._deleted_until is None:
            for run in _RUNS.finditer(text):
                if run[0].isspace():
                    self._read_space(run[0])
                else:
                    self._read_bare(run, element, is_tail)

    def _read_space(self, text: str) -> None:
        """Widen the gap. This does not end a bare word, since `<lb break="no"/>` may follow."""
        self._gap = max(self._gap, Gap.INDENT if "\n" in text else Gap.SPACE)

    def _read_bare(self, run: re.Match[str], element: Any, is_tail: bool) -> None:
        if self._gap is Gap.JOINED and len(self._bare) > 1 and is_hyphen(self._bare[-1][0]):
            self._bare[-1] = (BLANK, *self._bare[-1][1:])
        elif self._gap not in (Gap.NOTHING, Gap.JOINED):
            self.end_bare_word()
        if not self._bare:
            self._gap_before_bare = self._gap
        self._bare += [(char, element, is_tail, i) for i, char in enumerate(run[0], run.start())]
        self._gap = Gap.NOTHING

    def end_bare_word(self) -> None:
        if self._bare:
            gap_after, self._gap = self._gap, self._gap_before_bare
            form = BLANK.join(char for char, *_ in self._bare)
            self._add(TeiToken(form, [], [], bare=self._bare))
            self._bare, self._gap = [], gap_after

    def _read_word(self, element: Any) -> None:
        if self._deleted_until is not None:
            return
        self.end_bare_word()
        inner: list[Any] = []
        text = word_text(element, self._unread, inner)
        form = one_line(text)
        if len(inner) > 1 and " " in form and not _is_analysed(element):
            self.read_content(element, BLANK)  # It is a phrase, not a contraction.
        elif form:
            if text[0].isspace():
                self._read_space(text[: len(text) - len(text.lstrip())])
            if not self._continue_word(element, form):
                self._add(self._token(element, form, inner))
            if text[-1].isspace():
                self._read_space(text[len(text.rstrip()) :])
        elif text or element.tag == markup.tag_beside(element, "c"):
            self._gap = max(self._gap, Gap.SPACE_ELEMENT)
        elif len(element.attrib) and element.get("unit") != "sentence":
            self._unread["words that have no text"] = None
        if element.get("unit") == "sentence" and not self._unit.is_s:
            self._unit = _next_in_block(self._unit)

    def _token(self, element: Any, form: str, inner: list[Any]) -> TeiToken:
        """The token for a <w>. Words nested in it make a contraction, unless it is a compound."""
        whole = TeiWord(form, [element], element.sourceline)
        if not inner:
            return TeiToken(form, [whole], [element])
        texts = [one_line(word_text(part, self._unread)) for part in inner]
        words = [
            TeiWord(text or one_line(part.get("norm", BLANK)), [part], part.sourceline)
            for part, text in zip(inner, texts, strict=True)
        ]
        is_spelled = BLANK.join(texts) == form and not _is_analysed(element)
        if not ((is_spelled or not any(texts)) and all(word.form for word in words)):
            self._unread["the parts of compounds"] = None
            return TeiToken(form, [whole], [element])
        if len(words) == 1:
            words = [TeiWord(form, [*inner, element], whole.line)]
        elif _is_analysed(element):
            self._unread["the analyses of whole contractions"] = None
        return TeiToken(form, words, [element, inner[-1]])

    def _continue_word(self, element: Any, form: str) -> bool:
        """Add an element to the previous word if it is that word's next part, and say if it is."""
        if not (self._has_next_pointers or element.get("part") or element.get("prev")):
            return False
        tokens = self._latest.tokens if self._latest else []
        has_hyphen = len(tokens) > 1 and is_hyphen(tokens[-1].form)
        for distance in range(1, min(len(tokens), 1 + has_hyphen) + 1):
            token = tokens[-distance]
            if not token.elements or len(token.words) > 1:
                continue
            last = token.elements[-1]
            if _is_continued_by(last, element) or last.get("part") == element.get("part") == "Y":
                if distance > 1:
                    hyphen = tokens.pop()
                    if any(mark.get("force") == "strong" for mark in hyphen.elements):
                        token.form += hyphen.form
                elif self._gap in (Gap.LINE_END, Gap.JOINED):
                    token.form = markup.without_hyphen(token.form)
                token.form = token.words[0].form = token.form + form
                token.elements.append(element)
                token.words[0].add_part(element)
                self._gap = Gap.NOTHING
                return True
        return False

    def _add(self, token: TeiToken) -> None:
        if not self._unit.tokens:
            self.units.append(self._unit)
        token.gap_before, self._gap = self._gap, Gap.NOTHING
        self._unit.tokens.append(token)
        self._latest = self._unit


def _next_in_block(unit: SentenceUnit) -> SentenceUnit:
    """The next sentence in the same block."""
    return SentenceUnit(unit.element, unit.text, starts_element=False) if unit.tokens else unit


def _holds_words(element: Any) -> bool:
    """Whether a sentence, a marked word or an analysis is anywhere inside."""
    return any(
        local_name(e.tag) in ("s", *markup.WORDS) or not _ANALYSIS_ATTRIBUTES.isdisjoint(e.keys())
        for e in element.iterdescendants("{*}*")
    )


def _is_analysed(element: Any) -> bool:
    return any(element.get(key) for key in (*_ANALYSIS_ATTRIBUTES, "ana", "ctag"))


def _stands_for_word(element: Any, name: str) -> bool:
    """Whether an element is a <c> that is no letter, or has a word's attributes, as <num> may."""
    if name == "c" and not (element.text or BLANK).strip().isalpha():
        return True
    return not _ANALYSIS_ATTRIBUTES.isdisjoint(element.keys()) and element.find(".//{*}w") is None
