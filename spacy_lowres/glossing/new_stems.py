"""The glosses on offer for a stem that the inventory lacks, from the sentence's translation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.compiled import compiled, inlined
from ..core.hashing import hash_strings, mix
from ..core.memo import Memo
from ..core.words import BLANK, offsets_of
from . import similar_stems
from .allomorphs import EndingRules
from .candidates import Candidates, Context
from .evidence import BY_LINK, BY_MATCH, add_claims
from .inventory import CLASS, Tables
from .knowledge import Knowledge
from .lattice import Paths
from .ranker import Choices
from .translations import N_LETTERS, letter_rows, runs

# An option's numbers are of a translation's word, its gloss, a similar stem and the new stem.
_N_OFFER_NUMBERS = 6
_N_STEM_NUMBERS = 7
_N_PLACE_NUMBERS = 18
_SIMILAR = slice(_N_PLACE_NUMBERS + _N_OFFER_NUMBERS, -_N_STEM_NUMBERS)
N_NUMBERS = _SIMILAR.start + similar_stems.N_NUMBERS + _N_STEM_NUMBERS
_N_KEYS = 8
_MATCHED, _LINKED, _LIKENESS, _DISTANCE, _FREQUENCY = range(5)
_REPEAT_MISMATCH, _IS_TINY, _IS_SHORT = range(5, 8)
_RULE_PROB, _IS_COPY, _IS_BLANK = _N_PLACE_NUMBERS, -2, -1
_IS_SIMILAR, _SHARE_OF_NEW, _SHARE_OF_KNOWN = range(_SIMILAR.start, _SIMILAR.start + 3)
# The weights that training starts from: a rare word that nothing else accounts for, a loan, or a
# known stem that is spelled almost alike.
PRIOR = np.zeros(N_NUMBERS)
PRIOR[[_MATCHED, _LINKED, _DISTANCE, _FREQUENCY, _IS_TINY]] = -2
PRIOR[[_REPEAT_MISMATCH, _IS_SHORT, _RULE_PROB, _IS_BLANK, _LIKENESS]] = -1, -1, 1, 1, 3
PRIOR[[_IS_SIMILAR, _SHARE_OF_NEW, _SHARE_OF_KNOWN]] = -4, 2, 2
_MAX_LEMMAS = 2


class Offers(NamedTuple):
    """Each stem's options are words of the translation, similar stems, itself, and a blank."""

    choices: Choices
    glosses: np.ndarray  # (O,) strings


class StemGlosses:
    """Turns a translation's words into glosses as the corpus does, such as `dogs` into `dog`."""

    def __init__(self, knowledge: Knowledge) -> None:
        inventory, self._sources = knowledge.inventory, knowledge.translation_model.sources
        self._known = {inventory.glosses[i] for i in np.flatnonzero(inventory.is_stem)}
        pairs = [
            (word, gloss)
            for word, (gloss, _) in self._sources.items()
            if gloss in self._known and word[:3] == gloss[:3]
        ]
        self._rules = EndingRules(pairs, [word for word, _ in pairs])
        self._variants = Memo(self._find_variants)
        self._similar = similar_stems.SimilarStems(inventory)

    def _find_variants(self, word: str) -> list[tuple[str, tuple[float, ...]]]:
        """Return the glosses that a word may stand for, each with `_N_OFFER_NUMBERS` numbers."""
        lower = word.lower()
        lemmas = sorted(self._rules.apply(lower), key=lambda x: (x[0] not in self._known, -x[1]))
        probs = dict(lemmas[:_MAX_LEMMAS])
        probs[word] = probs[lower] = max(1 - sum(prob for _, prob in lemmas), 0.0)
        source, share = self._sources.get(lower, (BLANK, 0.0))
        if source in self._known:
            probs.setdefault(source, 0.0)
        return [
            (
                gloss,
                (
                    prob,
                    gloss == word,
                    gloss != gloss.lower(),
                    gloss in self._known,
                    share * (gloss == source),
                    share * (gloss != source),
                ),
            )
            for gloss, prob in probs.items()
        ]

    def offer(self, candidates: Candidates, options: np.ndarray, stems: Sequence[str]) -> Offers:
        """Offer glosses for the `stems` of some of the candidates' `options`, which are sorted."""
        translations, words = candidates.translations, candidates.word_ids[options]
        sentences = candidates.words.sentence_ids[words]
        starts, ends = translations.offsets[sentences], translations.offsets[sentences + 1]
        owners, tokens = runs(starts, ends)
        used, token_ids = np.unique(tokens, return_inverse=True)
        variants = [self._variants[translations.words[token]] for token in used.tolist()]
        variant_offsets = offsets_of([len(own) for own in variants])
        places, rows = runs(variant_offsets[token_ids], variant_offsets[token_ids + 1])
        flat = [variant for own in variants for variant in own]
        place_numbers, place_keys = _describe_places(
            candidates.knowledge.inventory.tables,
            candidates.paths,
            candidates.context,
            words,
            sentences,
            candidates.path_ids[options],
            letter_rows(stems),
            len(tokens),
        )
        similar = [
            self._similar.of[stem] if is_translated else []
            for stem, is_translated in zip(stems, (ends > starts).tolist(), strict=True)
        ]
        n_similar = np.array(list(map(len, similar)), np.int64)
        offsets = offsets_of(np.bincount(owners[places], minlength=len(stems)) + n_similar + 2)
        from_translation = np.arange(len(places)) + offsets_of(n_similar + 2)[owners[places]]
        copies, blanks = offsets[1:] - 2, offsets[1:] - 1
        glosses = np.full(offsets[-1], BLANK, object)
        glosses[from_translation] = np.array([gloss for gloss, _ in flat], object)[rows]
        # Names and loans are glossed as themselves, but only a translation can vouch for that.
        is_alphabetic = np.array([any(map(str.isalpha, stem)) for stem in stems], bool)
        glosses[copies] = np.where((ends > starts) | ~is_alphabetic, np.array(stems, object), BLANK)
        numbers = np.zeros((offsets[-1], N_NUMBERS), np.float32)
        own_numbers = np.array([own for _, own in flat], np.float32).reshape(-1, _N_OFFER_NUMBERS)
        numbers[from_translation, : _SIMILAR.start] = np.hstack(
            [place_numbers[places], own_numbers[rows]]
        )
        context, inventory = candidates.context, candidates.knowledge.inventory
        of_stem, from_similar = runs(copies - n_similar, copies)
        alike = [match for own in similar for match in own]
        glosses[from_similar] = [inventory.glosses[morpheme] for morpheme, _ in alike]
        numbers[from_similar, _SIMILAR] = similar_stems.describe(
            inventory.tables, context, alike, sentences[of_stem]
        )
        is_capitalised = context.are_capitalised[words]
        of_stems = [
            is_capitalised,
            is_capitalised & ~candidates.words.are_first[words],
            ~is_alphabetic,
            np.minimum(list(map(len, stems)), N_LETTERS) / 6,
            ends == starts,
        ]
        numbers[:, -_N_STEM_NUMBERS:_IS_COPY] = np.stack(of_stems, axis=1).repeat(
            np.diff(offsets), axis=0
        )
        numbers[copies, _IS_COPY] = numbers[blanks, _IS_BLANK] = 1
        keys = np.zeros((offsets[-1], _N_KEYS), np.int64)
        changes = [
            _change(translations.words[token], gloss)
            for token, own in zip(used.tolist(), variants, strict=True)
            for gloss, _ in own
        ]
        keys[from_translation] = place_keys[places]
        keys[from_translation, :2] += hash_strings(changes)[rows, None]
        parts = (
            part for s in stems for part in (f"<{s[:1]}", f"<{s[:2]}", f"{s[-1:]}>", f"{s[-2:]}>")
        )
        keys[copies, :4] = hash_strings(parts).reshape(-1, 4)
        keys[blanks] = 1
        key_offsets, no_keys = np.arange(len(keys) + 1) * _N_KEYS, np.zeros(len(keys), np.int64)
        return Offers(Choices(offsets, numbers, keys.ravel(), key_offsets, no_keys, 0), glosses)


def _change(word: str, gloss: str) -> str:
    return f"{word[-2:]} {gloss[-2:]} {len(word) - len(gloss)}"


@inlined
def _likeness(stem: np.ndarray, word: np.ndarray, row: np.ndarray) -> float:
    """Return the share of two `letter_rows` that is their longest common subsequence."""
    row[:] = 0
    for i in range(stem[N_LETTERS]):
        diagonal = 0
        for j in range(word[N_LETTERS]):
            length = diagonal + 1 if stem[i] == word[j] else max(row[j], row[j + 1])
            diagonal, row[j + 1] = row[j + 1], length
    return 2 * row[word[N_LETTERS]] / (stem[N_LETTERS] + word[N_LETTERS] + 1)


@compiled
def _describe_places(
    tables: Tables,
    paths: Paths,
    context: Context,
    words: np.ndarray,
    sentences: np.ndarray,
    path_ids: np.ndarray,
    stems: np.ndarray,
    n_places: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Describe each word of each stem's translation as its source, by numbers and by keys."""
    numbers = np.zeros((n_places, _N_PLACE_NUMBERS), np.float32)
    keys, row = np.zeros((n_places, _N_KEYS), np.int64), np.zeros(N_LETTERS + 1, np.int64)
    place, all_claims, n_unknown = 0, np.zeros((2, 0)), 0
    for i, word in enumerate(words):
        start, end = context.offsets[sentences[i]], context.offsets[sentences[i] + 1]
        limits = context.translation_offsets[sentences[i] : sentences[i] + 2]
        types = context.translation_ids[limits[0] : limits[1]]
        if i == 0 or sentences[i] != sentences[i - 1]:
            all_claims, n_unknown = np.zeros((2, len(types))), 0
            for other in range(start, end):
                add_claims(tables, paths, context, other, types, all_claims, 1)
                n_unknown += paths.totals[context.queries[other]] == 0
        claims, neighbours = all_claims.copy(), np.zeros((2, 2, len(types)))
        add_claims(tables, paths, context, word, types, claims, -1)
        for side, other in enumerate((word - 1, word + 1)):
            if start <= other < end:
                add_claims(tables, paths, context, other, types, neighbours[side], 1)
        shape, n_own = 0, (context.spellings[start:end] == context.spellings[word]).sum()
        for step in range(paths.step_offsets[path_ids[i]], paths.step_offsets[path_ids[i] + 1]):
            shape = mix(shape, tables.keys[paths.steps[step, 0], CLASS])
        for t, type_id in enumerate(types):
            own, letters = numbers[place], context.translation_letters[type_id]
            frequency = context.translation_frequencies[type_id]
            distance = (t + 0.5) / len(types) - (word - start + 0.5) / (end - start)
            own[_MATCHED] = min(claims[BY_MATCH, t], 1)
            own[_LINKED] = claims[BY_LINK, t] / (claims[BY_LINK, t] + 0.1)
            own[_LIKENESS] = _likeness(stems[i], letters, row)
            own[_DISTANCE] = abs(distance)
            own[_FREQUENCY] = np.log1p(300 * frequency) / 2
            own[8] = distance
            own[9] = letters[N_LETTERS] / 6
            own[10] = np.log(len(types)) / 3
            own[11] = np.log1p(n_unknown) / 2
            repeats = (types == type_id).sum()
            own[12] = np.log(repeats)
            own[_REPEAT_MISMATCH] = abs(np.log(repeats / n_own))
            own[_IS_TINY] = letters[N_LETTERS] <= 2
            own[_IS_SHORT] = letters[N_LETTERS] == 3
            own[13] = max(own[_LIKENESS] - 0.5, 0) * 2
            # What translates the neighbouring words tends to stand next to what translates this.
            for side in range(2):
                for other in range(max(t - 3, 0), min(t + 4, len(types))):
                    if other != t:
                        column = 14 + 2 * side + (other > t)
                        claim = min(neighbours[side, :, other].sum(), 1)
                        own[column] = max(own[column], claim / np.sqrt(abs(other - t)))
            before = context.translation_keys[types[t - 1]] if t else 0
            after = context.translation_keys[types[t + 1]] if t + 1 < len(types) else 0
            ending = mix(letters[letters[N_LETTERS] - 1], letters[max(letters[N_LETTERS] - 2, 0)])
            values = (
                0,
                shape,
                context.translation_keys[type_id],
                before,
                after,
                mix(shape, before),
                mix(shape, ending),
                mix(stems[i, 0], letters[0]),
            )
            for template, value in enumerate(values):
                keys[place, template] = mix(template, value)
            place += 1
    return numbers, keys
