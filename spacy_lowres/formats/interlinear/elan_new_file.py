"""Lay out a new ELAN document, for a selection of sentences, several files or another format."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from ...core.progress import logger
from ...core.words import BLANK
from ..losses import Losses
from ..notes import languages_left_out, note_of
from ..sentence import Sentence, key_and_value, text_start
from ..xml.files import add_element, parse_xml
from .elan_document import ASSOCIATION, END, START
from .elan_editing import Editor
from .elan_patching import Patcher
from .elan_reader import MEDIA, PLACEHOLDER_MS, PLACEHOLDERS, SPEAKER, TIMES
from .elan_roles import NEW_NAMES, Roles
from .elan_utterances import NO_CELLS, Utterance, Word

# The date is fixed so that the same sentences always give the same file.
_EMPTY = b"""<ANNOTATION_DOCUMENT AUTHOR="" DATE="2000-01-01T00:00:00Z" FORMAT="3.0" VERSION="3.0"
xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
xsi:noNamespaceSchemaLocation="http://www.mpi.nl/tools/elan/EAFv3.0.xsd"
><HEADER MEDIA_FILE="" TIME_UNITS="milliseconds"/><TIME_ORDER/></ANNOTATION_DOCUMENT>"""


def new_document(
    sentences: Sequence[Sentence], path: Path, losses: Losses
) -> tuple[Patcher, list[Utterance]]:
    """A document with the sentences' words, times and notes, but no analyses yet."""
    editor = Editor(parse_xml(_EMPTY, str(path)), str(path))
    patcher, times = Patcher(editor, [], losses), _times(sentences)
    own = [sentence for sentence in sentences if sentence.format == "elan"]
    for sentence in own:
        losses.add(*(name for name in sentence.unread if name != MEDIA or times is None))
    if times is None:
        add_element(editor.root.find("HEADER"), "PROPERTY", "true", NAME=PLACEHOLDERS)
        logger.warning(
            "The sentences have no times in one recording, so each was given a second in the "
            "ELAN file. These times are only placeholders."
        )
    elif own:
        for media in own[0].source["media"]:
            add_element(editor.root.find("HEADER"), "MEDIA_DESCRIPTOR", None, **media)
    spans = times or [(i * PLACEHOLDER_MS, (i + 1) * PLACEHOLDER_MS) for i in range(len(sentences))]
    # Each annotation has slots of its own, and ELAN lists them in the order of time.
    edges = sorted(
        (time, i, side) for i, span in enumerate(spans) for side, time in enumerate(span)
    )
    slots = {(i, side): editor.add_slot(time) for time, i, side in edges}
    speakers: dict[str, Roles] = {}
    utterances = []
    for i, sentence in enumerate(sentences):
        if (speaker := _comment(sentence, SPEAKER)) not in speakers:
            top = editor.add_tier(NEW_NAMES["sentence"], None, BLANK, speaker)
            text = editor.add_tier(NEW_NAMES["text"], top, ASSOCIATION, speaker)
            speakers[speaker] = {"sentence": top, "text": text}
        roles = speakers[speaker]
        element = editor.add_annotation(roles["sentence"], {START: slots[i, 0], END: slots[i, 1]})
        patcher.set(element, roles, "sentence", sentence.value("sent_id") or str(i + 1))
        patcher.set(element, roles, "text", sentence.text())
        parts = patcher.add_parts(element, roles, "word", sentence.forms)
        if notes := _notes(sentence, (SPEAKER, *(TIMES if times else ()))):
            patcher.add_parts(element, roles, "note", notes)
        losses.add(*languages_left_out(sentence))
        words = [
            Word(part, NO_CELLS, [form], 0)
            for part, form in zip(parts, sentence.forms, strict=True)
        ]
        utterances.append(Utterance(element, roles, words))
    return patcher, utterances


def _comment(sentence: Sentence, key: str) -> str:
    pairs = map(key_and_value, sentence.comments)
    return next((value for own, value in pairs if own == key), BLANK)


def _notes(sentence: Sentence, placed: Sequence[str]) -> list[str]:
    """The comments as notes, but for those with the keys that have a place of their own."""
    comments = text_start(sentence.value("document")) if sentence.has("document") else []
    held = [(key, _comment(sentence, key)) for key in placed]
    comments += [each for each in sentence.values("comments") if key_and_value(each) not in held]
    return list(map(note_of, comments))


def _times(sentences: Sequence[Sentence]) -> list[tuple[int, int]] | None:
    """The sentences' own times, if all have them in one file and no speaker's overlap."""
    typed = [[_comment(sentence, key) for key in TIMES] for sentence in sentences]
    # The schema's times have 32 bits.
    if not all(
        time.isascii() and time.isdigit() and len(time) < 10 for pair in typed for time in pair
    ):
        return None
    spans = [(int(start), int(end)) for start, end in typed]
    turns = sorted(zip((_comment(each, SPEAKER) for each in sentences), spans, strict=True))
    overlaps = any(a == b and first[1] > second[0] for (a, first), (b, second) in pairwise(turns))
    n_texts = len({each.path for each in sentences}) + sum(s.has("document") for s in sentences[1:])
    return None if overlaps or n_texts > 1 or any(start >= end for start, end in spans) else spans
