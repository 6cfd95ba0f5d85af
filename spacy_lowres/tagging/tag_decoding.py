"""Choose each word's coarse tag, fine tag and XPOS from an opinion, within what is known of it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..core.softmax import log_mask
from ..core.words import Words
from .crf import MAX_CELLS
from .form_classes import FormClasses
from .product import Opinion
from .tagset import Tags

# With more words at a time, allocating memory for their vectors costs more than the arithmetic.
_MAX_WORDS = 2000


class BestLabels(NamedTuple):
    """A layer's best labels and their probabilities, both (N,).

    The layers are `coarse`, `fine`, `feats` (numbered as in `Tagset.feats_ids`), `xpos` and
    `xpos_fits`. XPOS is chosen among the tags that fit the predicted coarse tag, so it is right
    with the probability in `xpos` times that in `xpos_fits`: that it fits the true coarse tag.
    """

    labels: np.ndarray
    probs: np.ndarray


def best_tags(
    opinion: Opinion, form_classes: FormClasses, words: Words, known: Tags, classes: np.ndarray
) -> dict[str, BestLabels]:
    """Predict each layer, in keeping with the `known` cells and the (N,) form `classes`."""
    tagset, layers = opinion.tagset, ["coarse"]
    if not opinion.coarse_only:
        layers.append("fine")
        layers += ["feats"] if tagset.has_feats else []
        layers += ["xpos", "xpos_fits"] if tagset.xpos else []
    tagged = {
        layer: BestLabels(np.zeros(len(words), dtype=np.int64), np.zeros(len(words)))
        for layer in layers
    }

    def keep(layer: str, rows: np.ndarray, best: np.ndarray, probs: np.ndarray) -> None:
        tagged[layer].labels[rows], tagged[layer].probs[rows] = best, probs

    xpos_options = tagset.xpos_options(known) if "xpos" in tagged else None
    for chunk, rows, prior in chunks_with_priors(opinion, form_classes, words, known, classes):
        each = np.arange(len(rows))
        best, probs = opinion.decode(opinion.first_layer, chunk, rows, prior)
        if not opinion.coarse_only:
            keep("fine", rows, best, probs[each, best])
            if "feats" in tagged:
                keep("feats", rows, tagset.feats_ids[best], tagset.feats_probs(probs, best))
            best, probs = tagset.coarse_ids[best], probs @ tagset.coarse_matrix
        keep("coarse", rows, best, probs[each, best])
        if xpos_options:
            allowed = xpos_options.masks(rows)
            fitting = form_classes.xpos_masks[classes[rows], best]
            allowed &= fitting | ~allowed.all(1, keepdims=True)
            xpos, xpos_probs = opinion.decode("xpos", chunk, rows, log_mask(allowed))
            keep("xpos", rows, xpos, xpos_probs[each, xpos])
            keep("xpos_fits", rows, xpos, (probs * tagset.xpos_fits.T[xpos]).sum(1))
    return tagged


def ranked_tags(
    opinion: Opinion, form_classes: FormClasses, words: Words, known: Tags, column: str, word: int
) -> list[str]:
    """The values that one word may have in `upos`, `xpos` or `feats`, the likeliest first."""
    tagset, layer = opinion.tagset, opinion.first_layer
    if opinion.coarse_only:
        names = tagset.coarse_labels if column == tagset.column == "upos" else []
    elif column == "xpos" and opinion.has_xpos:
        names, layer = tagset.xpos, "xpos"
    else:
        names = {tagset.column: tagset.main, "feats": tagset.feats}.get(column, [])
    totals: dict[str, float] = defaultdict(float)
    classes = form_classes.of(words, known)
    for chunk, rows, prior in chunks_with_priors(opinion, form_classes, words, known, classes):
        if names and word in rows:
            prior = log_mask(tagset.xpos_options(known).masks(rows)) if layer == "xpos" else prior
            [probs] = opinion.decode(layer, chunk, rows, prior).probabilities[rows == word]
            for name, prob in zip(names, probs.tolist(), strict=True):
                totals[name] += prob
    return sorted(filter(totals.__getitem__, totals), key=totals.__getitem__, reverse=True)


def chunks_with_priors(
    opinion: Opinion, form_classes: FormClasses, words: Words, known: Tags, classes: np.ndarray
) -> Iterator[tuple[Words, np.ndarray, np.ndarray]]:
    """Yield a few sentences at a time, with their rows and a log-prior for the first layer."""
    tagset = opinion.tagset
    options = form_classes.narrow(tagset.fine_options(known), classes)
    options = tagset.coarsened(options) if opinion.coarse_only else options
    priors = log_mask(options.allowed)
    for chunk, rows in words.chunks(min(MAX_CELLS // opinion.n_labels, _MAX_WORDS)):
        yield chunk, rows, priors[options.kinds[rows]] if len(priors) > 1 else priors
