"""Pass a model's labels and probabilities on to the sheet in which its work will be corrected."""

from collections import defaultdict

from spacy.language import Language

from ..documents.user_data import GIVEN
from ..formats.sentence import Sentence
from ..formats.sheets.predictions import PROBS
from ..parsing.trees import EXTRA_ROOT
from ..pipeline.base import FITTED
from ..pipeline.parser import EnsembleParser
from ..pipeline.tagger import Tagger
from . import marks
from .analyses import Analysis


def model_labels(nlp: Language) -> dict[str, list[str]]:
    """The tags and dependency labels that a model knows, by layer and as files spell them."""
    labels: dict[str, set[str]] = defaultdict(set)
    for _, pipe in nlp.pipeline:
        if isinstance(pipe, Tagger) and pipe.status == FITTED:
            labels[pipe.tagset.column].update(pipe.tagset.main)
            labels["xpos"].update(pipe.tagset.xpos)
        elif isinstance(pipe, EnsembleParser) and pipe.status == FITTED:
            names = pipe.ensemble.relations.names
            labels["deprel"].update(name.removeprefix(EXTRA_ROOT) for name in names)
    return {layer: sorted(map(str, own)) for layer, own in labels.items()}


def with_hints(analysis: Analysis, *, mark: bool) -> Sentence:
    """The sentence itself, with its probabilities in its `source`, and with `mark` in MISC too."""
    sentence = marks.mark(analysis) if mark else marks.unmark(analysis.sentence)
    probs = analysis.probs
    noted = {name: [None if p == GIVEN else p for p in own] for name, own in probs.items()}
    sentence.source = sentence.source | {PROBS: noted}
    return sentence
