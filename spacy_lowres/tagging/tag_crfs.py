"""The CRFs that tag words: one for the fine tags, and perhaps one each for XPOS and coarse tags."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from ..core.progress import logger
from ..core.softmax import log_mask
from ..core.storage import State
from ..core.words import Words
from .attributes import Extra
from .crf import CRF, Decoded, atomic_parts
from .lexicon import Lexicon
from .product import Opinion
from .tagset import Tags, Tagset

# A perceptron's scores are not log-probabilities. Unscaled, they make nearly every tag certain.
_PERCEPTRON_TEMPERATURE = 3.0


class TagCRFs:
    """A tagset's CRFs, each a copy of one of the `templates` (`fine`, `xpos` and `coarse`).

    A coarse CRF's tags are features of the fine one, which is trained on jackknifed coarse tags
    (Steimel et al. 2020, section 4.2.3).
    """

    def __init__(
        self, templates: Mapping[str, CRF], tagset: Tagset, lexicon: Lexicon | None
    ) -> None:
        self.templates, self.tagset, self.lexicon = templates, tagset, lexicon
        self.crfs: dict[str, CRF] = {}
        is_perceptron = templates["fine"].settings["algorithm"] == "ap"
        self.temperature = _PERCEPTRON_TEMPERATURE if is_perceptron else 1.0

    def _create(self, layer: str) -> CRF:
        self.crfs[layer] = self.templates[layer].with_lexicon(self.lexicon)
        return self.crfs[layer]

    def fit(self, words: Words, tags: Tags, held_out: np.ndarray, *, seed: int) -> Self | None:
        """Learn the tags. Return CRFs that learned all but the `held_out` sentences, if any."""
        coarse = self._jackknifed_coarse(words, tags, seed=seed)
        self._fit(words, tags, coarse, seed=seed)
        seen, rows = words.select(np.setdiff1d(np.arange(words.n_sentences), held_out))
        if not len(held_out) or not any(getattr(tags, self.tagset.column)[rows]):
            return None
        others = type(self)(self.templates, self.tagset, self.lexicon)
        others._fit(seen, tags.take(rows), coarse and [coarse[i] for i in rows], seed=seed)
        return others

    def _fit(self, words: Words, tags: Tags, coarse: Extra, *, seed: int) -> None:
        logger.info("  Training the CRFs on %d sentences", words.n_sentences)
        tagset = self.tagset
        if coarse:
            labels, parts = tagset.coarse_options(tags).labels(), atomic_parts(tagset.coarse_labels)
            self._create("coarse").fit(words, labels, parts, seed=seed)
        labels = tagset.fine_options(tags).labels()
        self._create("fine").fit(words, labels, tagset.parts, seed=seed, extra=coarse)
        if tagset.xpos:
            labels = tagset.xpos_options(tags).labels()
            self._create("xpos").fit(words, labels, atomic_parts(tagset.xpos), seed=seed)

    def _jackknifed_coarse(self, words: Words, tags: Tags, *, seed: int) -> Extra:
        tagset = self.tagset
        if "coarse" not in self.templates or len(tagset.coarse_labels) == len(tagset):
            return None
        logger.info("  Jackknifing the coarse CRF")
        labels, parts = tagset.coarse_options(tags).labels(), atomic_parts(tagset.coarse_labels)
        crf = self.templates["coarse"].with_lexicon(self.lexicon)
        return _coarse_features(crf.jackknife(words, labels, parts, seed=seed))

    def jackknife(self, words: Words, tags: Tags, *, seed: int) -> np.ndarray:
        """Return the fine tags (N,) that each sentence gets from CRFs trained on other folds."""
        extra = self._jackknifed_coarse(words, tags, seed=seed)
        labels, parts = self.tagset.fine_options(tags).labels(), self.tagset.parts
        return self.crfs["fine"].jackknife(words, labels, parts, seed=seed, extra=extra)

    def opinion(self, known: Tags, weight: float, tagger: object) -> Opinion:
        """Their opinion of a batch that has those `known` tags, on behalf of a `tagger`."""
        options = self.tagset.coarse_options(known) if "coarse" in self.crfs else None

        def decode(
            layer: str, words: Words, rows: np.ndarray, prior: np.ndarray, power: float = 1.0
        ) -> Decoded:
            extra = None
            if layer == "fine" and options:
                mask = log_mask(options.masks(rows))
                extra = _coarse_features(self.crfs["coarse"].decode(words, prior=mask).labels)
            return self.crfs[layer].decode(
                words,
                extra=extra,
                prior=prior * np.float32(self.temperature),
                weight=power,
                temperature=self.temperature,
            )

        return Opinion(self.tagset, False, decode, weight, tagger=tagger)

    def state(self) -> State:
        crfs = {layer: crf.state() for layer, crf in self.crfs.items()}
        return {"crfs": crfs, "temperature": self.temperature}

    def load_state(self, state: State) -> None:
        self.temperature = state.get("temperature", 1.0)
        for layer, crf_state in state["crfs"].items():
            self._create(layer).load_state(crf_state)


def _coarse_features(labels: np.ndarray) -> list[list[str]]:
    return [[f"coarse={label}"] for label in labels.tolist()]
