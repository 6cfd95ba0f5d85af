"""One review: a corpus, the model that helps with it, and all that a person can do to them."""

import threading
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import islice
from statistics import fmean

from spacy.language import Language

from ..annotation.contradictions import relations_of
from ..core.errors import LowresError
from ..core.layers import PREDICTED, TIERS
from ..core.words import BLANK, NO_FEATURES
from ..formats.sentence import Sentence
from ..parsing.trees import ROOT_LABEL
from ..tagging.tagset import FEATS
from . import restructuring
from .choices import KnownValues, distinct_values
from .corpus import Corpus, Step
from .drafts import Cell, Draft, layers_of
from .edits import TreeRules, named_features, with_cell
from .entries import Entry
from .files import ChangedElsewhere
from .prediction import likeliest, predicted, predicted_layers
from .retraining import Retraining, TrainingSettings, learnable

# What a file with no annotation starts with, if its format can hold them.
_FIRST_LAYERS = (("upos", "head", "deprel"), ("morphemes", "morpheme_glosses"), ("upos",))
_SENTENCES_SAMPLED, _USUAL_SHARE = 20, 0.3


class Session:
    """Hold `lock` while using it.

    layers: those that are shown, predicted and accepted.
    generation: counts the changes of model and layers, each of which changes the predictions.
    """

    def __init__(
        self,
        corpus: Corpus,
        nlp: Language | None = None,
        training: TrainingSettings | None = None,
    ) -> None:
        self.corpus, self.nlp, self.lock = corpus, nlp, threading.Lock()
        self.retraining = Retraining(training or TrainingSettings(), self._take_over)
        self.generation, self._is_retrained = 0, False
        self._known, self._hidden = KnownValues(), set[str]()
        self.held = [n for n in PREDICTED if any(n in file.source.held for file in corpus.files)]
        sentences = [entry.draft.sentence for entry in corpus.entries]
        filled = {name for name in self.held if _is_in_use(name, sentences)}
        filled |= predicted_layers(nlp) & set(self.held) if nlp else set()
        first = next(own for own in _FIRST_LAYERS if set(own) <= set(self.held))
        self.layers = _with_whole_arcs(filled or first)
        self.has_multiwords = any(sentence.multiwords for sentence in sentences)
        self.rules = _with_models_rules(TreeRules.of(sentences), nlp)
        features = {cell for own in sentences for cell in own.cells["feats"]} - {BLANK, NO_FEATURES}
        self._names_features = bool(features) and all(map(FEATS.fullmatch, features))

    def _take_over(self, nlp: Language) -> None:
        layers = predicted_layers(nlp)  # This also compiles whatever the model needs.
        with self.lock:
            self.nlp, self._is_retrained = nlp, True
            self.rules = _with_models_rules(self.rules, nlp)
            self.show_layers({*self.layers, *layers} - self._hidden)

    def show_layers(self, layers: Collection[str]) -> None:
        held = set(layers) & set(self.held)
        if "head" in set(self.layers) - held:
            held.discard("deprel")
        if not held:
            raise LowresError("At least one layer must be shown.")
        self._hidden = (self._hidden | set(self.layers)) - held
        self.layers = _with_whole_arcs(held)
        self.generation += 1

    def layers_for(self, entry: Entry) -> list[str]:
        return [name for name in self.layers if name in entry.file.source.held]

    def shown(self, entries: Sequence[Entry]) -> list[Draft]:
        """Sentences of one file with the model's guesses.

        A file's marked cells stay until there is something new to go by, since a person may have
        corrected them in another program and left the marks.
        """
        drafts = [entry.draft for entry in entries]
        if self.nlp is None:
            return drafts
        is_as_read = all(entry.is_as_saved for entry in entries) and not self._is_retrained
        return predicted(self.nlp, drafts, self.layers_for(entries[0]), keep_guesses=is_as_read)

    def state_of(self, entry: Entry) -> str:
        """`edited` if it has unsaved edits, `done` if nothing is left to confirm, or `open`."""
        if entry.is_edited:
            return "edited"
        layers = layers_of(entry.draft.sentence, self.layers_for(entry))
        return "done" if entry.saved and entry.draft.is_finished(layers) else "open"

    def entry(self, key: int, generation: int) -> Entry:
        """The sentence that a tab shows, unless what it shows is out of date."""
        entry = self.corpus.entries[self.corpus.position(key)]
        if generation != self.generation:
            raise ChangedElsewhere(
                "The predictions have just changed. Look again, and repeat that."
            )
        return entry

    def _cells(self, entry: Entry) -> list[Cell]:
        sentence = entry.draft.sentence
        layers = layers_of(sentence, self.layers_for(entry))
        return [(layer, word) for layer in layers for word in range(len(sentence))]

    def _cell(self, entry: Entry, layer: str, word: int) -> Cell:
        if (layer, word) not in self._cells(entry):
            raise LowresError("This sentence has no such cell.")
        return layer, word

    def choices(self, entry: Entry, layer: str, word: int) -> tuple[list[str], list[str]]:
        """The model's values for a cell, the likeliest first, and other values that may fit."""
        cell, form = self._cell(entry, layer, word), entry.draft.sentence.forms[word]
        ranked: list[str] = []
        if self.nlp:
            # The whole pipeline has the last word, since a later component may correct a cell.
            [best] = predicted(self.nlp, [entry.draft.clearing({cell})], self.layers_for(entry))
            ranked = [*best.values(best.guesses.keys() & {cell}).values()]
            ranked = distinct_values(ranked, likeliest(self.nlp, entry.draft, layer, word))
        own, known = (
            entry.draft.values([cell]),
            self._known.offered(self.corpus.entries, layer, form),
        )
        others = distinct_values(ranked, own.values(), known)[len(ranked) :]
        return ranked, list(filter(None, others))

    def set_cell(self, entry: Entry, layer: str, word: int, value: str, make_room: bool) -> Step:
        cell = self._cell(entry, layer, word)
        if layer == "feats" and self._names_features:
            value = named_features(value)
        draft = with_cell(entry.draft, cell, value, self.rules, make_room=make_room)
        self._known.add(draft.sentence)
        return self.corpus.edit(entry, draft)

    def clear_cell(self, entry: Entry, layer: str, word: int) -> Step:
        return self.corpus.edit(entry, entry.draft.clearing({self._cell(entry, layer, word)}))

    def release(self, entry: Entry) -> Step:
        return self.corpus.edit(entry, entry.draft.releasing(self._cells(entry)))

    def accept(self, entry: Entry) -> Step:
        """Confirm all that is shown, and save it."""
        [shown], cells = self.shown([entry]), set(self._cells(entry))
        blank = {cell for cell, value in shown.values(cells).items() if not value}
        hidden = {cell: prob for cell, prob in shown.guesses.items() if cell not in cells}
        draft = replace(shown, guesses=hidden, left_blank=shown.left_blank | blank)
        self._known.add(draft.sentence)
        return self.corpus.save([entry], [draft])

    def save(self, entry: Entry) -> Step:
        """Save a person's own cells, and none of the model's."""
        return self.corpus.save([entry], [entry.draft])

    def _restructurable(self, entry: Entry, word: int = 0) -> Draft:
        if not entry.file.can_restructure(entry.draft.sentence):
            raise LowresError(
                f"Words and sentences cannot be split or joined in {entry.file.path.name}, as the "
                "rest of that file depends on them."
            )
        if not 0 <= word < len(entry.draft.sentence):
            raise LowresError("This sentence has no such word.")
        return entry.with_deps_following(entry.draft)

    def split_word(self, entry: Entry, word: int, value: str, as_multiword: bool) -> Step:
        held = entry.file.source.held
        draft = restructuring.split_word(
            self._restructurable(entry, word),
            word,
            value,
            as_multiword=as_multiword and "multiwords" in held,
            has_spacing="spacing" in held,
        )
        return self.corpus.reword(entry, draft)

    def join_words(self, entry: Entry, word: int) -> Step:
        draft, held = self._restructurable(entry, word), entry.file.source.held
        joined = restructuring.join_words(draft, word, has_spacing="spacing" in held)
        return self.corpus.reword(entry, joined)

    def split_sentence(self, entry: Entry, word: int) -> Step:
        ids = {own.draft.sentence.value("sent_id") for own in self.corpus.entries}
        parts = restructuring.split_sentence(self._restructurable(entry, word), word, ids)
        return self.corpus.restructure([entry], parts)

    def join_sentences(self, entry: Entry) -> Step:
        start = self.corpus.position(entry.key)
        pair = self.corpus.entries[start : start + 2]
        if len(pair) < 2 or pair[1].file is not entry.file:
            raise LowresError("This is its file's last sentence, so there is none to join it with.")
        drafts = map(self._restructurable, pair)
        joined = restructuring.join_sentences(*drafts, has_one_root=self.rules.has_one_root)
        return self.corpus.restructure(pair, [joined])

    def retrain(self, is_sure: bool = False) -> None:
        """is_sure: go on even if the new model would learn from less than the given one."""
        sentences = learnable(entry.draft for entry in self.corpus.entries if entry.saved)
        replaced = None if is_sure or self._is_retrained else self.nlp
        self.retraining.start(sentences, [self.corpus.source, self.corpus.path], replaced)


def _is_in_use(layer: str, sentences: Sequence[Sentence]) -> bool:
    """Whether some sentence has it. A tier that a treebank gives to a few words does not count."""
    having = list(islice((own for own in sentences if own.has(layer)), _SENTENCES_SAMPLED))
    if layer not in TIERS or len(having) < _SENTENCES_SAMPLED:
        return bool(having)
    return fmean(bool(cell) for own in having for cell in own.values(layer)) > _USUAL_SHARE


def _with_whole_arcs(layers: Iterable[str]) -> list[str]:
    """The layers in the order of interlinear text. A label needs its head, to be shown at all."""
    layers = set(layers) | ({"head"} if "deprel" in layers else set())
    order = ("morphemes", "morpheme_glosses", "morpheme_tags", "gloss", *PREDICTED)
    return [name for name in dict.fromkeys(order) if name in layers]


def _with_models_rules(rules: TreeRules, nlp: Language | None) -> TreeRules:
    if not (relations := nlp and relations_of(nlp)):
        return rules
    return TreeRules(
        rules.has_one_root and not relations.is_extra_root.any(),
        rules.has_root_label and relations.names[relations.on_root.argmax()].lower() == ROOT_LABEL,
    )
