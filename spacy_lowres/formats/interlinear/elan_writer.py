"""Write ELAN's annotation files, by patching the file that was read or building a new one."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ...core.words import BLANK
from ..losses import Losses
from ..morphemes import NAMES_OWN_GLOSSES, fill_gaps, with_gaps
from ..original_files import original_bytes
from ..sentence import Sentence
from ..spooled_corpus import check_same_words, spool_corpus
from ..xml.files import parse_xml, xml_bytes
from .categories import new_tags_are_joined
from .elan_editing import Editor, NeedsTimes
from .elan_new_file import new_document
from .elan_patching import Patcher
from .elan_roles import find_roles
from .elan_utterances import (
    CELL_ROLES,
    Utterance,
    Word,
    has_categories,
    line_of,
    utterances_of,
    words_of,
)
from .flextext_items import tag_of


class _Update(NamedTuple):
    """A word with the cells that it should have, and its tag now and when it was read.

    The tag may be the word's category or its morphemes' tags joined, so it is not yet in `new`.
    """

    word: Word
    new: dict[str, str]
    tag: str
    tag_as_read: str

    @property
    def old(self) -> Mapping[str, str]:
        return self.word.cells


def write_elan(sentences: Iterable[Sentence], path: Path, losses: Losses) -> None:
    from lxml import etree

    with spool_corpus(sentences, losses) as spooled:
        corpus = list(spooled)
        tags = list(map(spooled.tags, corpus))
    if (content := original_bytes(corpus, "elan")) is None:
        patcher, utterances = new_document(corpus, path, losses)
        categories = True
    else:
        name, read = corpus[0].path, corpus[0].source["original"]
        editor = Editor(parse_xml(content, name, read["encoding"]), name)
        found = utterances_of(editor, find_roles(editor, read["columns"]))
        patcher, categories = Patcher(editor, found, losses), has_categories(found)
        utterances = [found[sentence.source["place"]] for sentence in corpus]
    updates = [
        list(_updates(*each, losses, categories=categories))
        for each in zip(corpus, tags, utterances, strict=True)
    ]
    joined = new_tags_are_joined([update for own in updates for update in own])
    for sentence, utterance, own in zip(corpus, utterances, updates, strict=True):
        try:
            _update_sentence(patcher, sentence, utterance, own, joined=joined)
        except NeedsTimes as error:
            where = (
                f'sentence {sentence.value("sent_id")}, which need new times on the tier "{error}"'
            )
            losses.add(f"changes to {where}")
    if content is None:
        etree.indent(patcher.editor.root, "    ")
    is_same = content is not None and not patcher.editor.is_changed
    path.write_bytes(content if content and is_same else xml_bytes(patcher.editor.root))


def _updates(
    sentence: Sentence, tags: list[str], utterance: Utterance, losses: Losses, *, categories: bool
) -> Iterator[_Update]:
    check_same_words(sentence, utterance.forms())
    tiers = {n: list(map(with_gaps, sentence.values(n))) for n in CELL_ROLES if n != "pos"}
    start = 0
    for word in utterance.words:
        at, end, old = start + word.place, start + len(word.pieces), word.cells
        if any(cells[i] for cells in (tags, *tiers.values()) for i in range(start, end) if i != at):
            losses.add("the tags and glosses of punctuation that shares a word's annotation")
        new = old | {name: cells[at] for name, cells in tiers.items()}
        if not categories:  # The sentence was never given this tier, so it must not erase it.
            new["morpheme_tags"] = (
                fill_gaps(old["morpheme_tags"], new["morpheme_tags"]) or old["morpheme_tags"]
            )
        if new["morpheme_glosses"] and not sentence.source.get(NAMES_OWN_GLOSSES):
            # A model may have taken the words' glosses for their morphemes'.
            new["gloss"] = new["gloss"] or old["gloss"]
        yield _Update(word, new, tags[at], tag_of(word.cells, has_categories=categories))
        start = end


def _with_tag(update: _Update, *, joined: bool) -> dict[str, str]:
    _, cells, tag, as_read = update
    if tag == as_read:
        return cells
    if not cells["pos"] and as_read and (joined or not tag):
        return cells | {"morpheme_tags": with_gaps(tag)}
    if joined:
        return cells | {"morpheme_tags": with_gaps(fill_gaps(cells["morpheme_tags"], tag))}
    return cells | {"pos": tag}


def _update_sentence(
    patcher: Patcher,
    sentence: Sentence,
    utterance: Utterance,
    updates: Sequence[_Update],
    *,
    joined: bool,
) -> None:
    element, roles, words = utterance
    translation = sentence.value("translation")
    if translation != line_of(patcher.editor, element, roles.get("translation")):
        patcher.set(element, roles, "translation", translation)
    cells = [_with_tag(update, joined=joined) for update in updates]
    parts = [word.element for word in words]
    if parts[0] is None:
        if not any(cell != BLANK for own in cells for cell in own.values()):
            return
        parts = patcher.add_parts(element, roles, "word", sentence.forms)
    for part, word, new in zip(parts, words, cells, strict=True):
        patcher.update_word(part, roles, word.cells, new)
    # Morphemes decide which marks are letters, so a word may now be split otherwise.
    for word, again in zip(words, words_of(patcher.editor, element, roles), strict=True):
        if again.pieces != word.pieces:
            patcher.set(again.element, roles, "whole", word.pieces[word.place])
