"""Find given heads and labels that no tree can have. The readers have already refused cycles.

A tag or a label that the model has never seen is no contradiction: a growing corpus gains new ones.
"""

from collections.abc import Iterator

from spacy.language import Language

from ..core.errors import Fault
from ..core.words import BLANK, NO_HEAD, strings
from ..formats.faults import in_sentence
from ..formats.sentence import Sentence
from ..parsing.relations import Relations
from ..parsing.trees import ROOT_LABEL
from ..pipeline.base import FITTED
from ..pipeline.parser import EnsembleParser


def relations_of(nlp: Language) -> Relations | None:
    """The relations of the parser that will build on the given arcs, if there is one."""
    for _, pipe in nlp.pipeline:
        if isinstance(pipe, EnsembleParser) and pipe.status == FITTED and not pipe.overwrite:
            return pipe.ensemble.relations
    return None


def fault_at(sentence: Sentence, word: int, cause: str) -> Fault:
    """A fault at a word. It quotes the word, since Docs made in Python have no line numbers."""
    line = sentence.lines[word] if sentence.lines else 0
    cause = f"{sentence.forms[word]!r} {cause}{in_sentence(sentence.value('sent_id'))}"
    return Fault(sentence.path or "A Doc", line, cause)


def misplaced_roots(sentence: Sentence) -> Iterator[Fault]:
    for i, (head, label) in enumerate(zip(sentence.heads, sentence.cells["deprel"], strict=True)):
        if head > 0 and label.lower() == ROOT_LABEL:
            yield fault_at(sentence, i, f"has the label {label}, but its head is {head}, not 0")


def contradictions(sentence: Sentence, relations: Relations) -> Iterator[Fault]:
    """Yield the faults, by what the model's treebank shows of root labels and of several roots."""
    heads, labels = sentence.heads, sentence.cells["deprel"]
    if max(heads) == NO_HEAD and not any(labels):
        return
    if not relations.elsewhere[[name.lower() == ROOT_LABEL for name in relations.names]].any():
        yield from misplaced_roots(sentence)
    if NO_HEAD not in heads and BLANK not in labels:
        return  # The tree is complete, so the parser will not build on it.
    sides = relations.root_sides(strings(labels)).tolist()
    unattached = [i for i, head in enumerate(heads) if head <= 0]
    roots = [i for i in unattached if heads[i] == 0 or sides[i] > 0]
    if len(roots) > 1 and NO_HEAD in heads and not relations.is_extra_root.any():
        for i in roots[1:]:
            yield fault_at(sentence, i, f"is a root, but so is word {roots[0] + 1}")
    elif (relations.on_root > 0).sum() == 1 and all(sides[i] < 0 for i in roots or unattached):
        i = (roots or unattached)[0]
        cause = f"has the label {labels[i]}, which is not a root's, but "
        yield fault_at(
            sentence, i, cause + ("its head is 0" if roots else "no other word can be the root")
        )
