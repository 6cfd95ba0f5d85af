"""Combine the files that any parsers wrote for the same sentences."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice, zip_longest
from pathlib import Path
from typing import Unpack

import numpy as np
from spacy.vocab import Vocab

from ..core.errors import LowresError, check_choice, check_seed
from ..core.protection import Output, protecting
from ..core.read_options import ReadOptions, check_options
from ..core.storage import state_from_bytes, state_to_bytes
from ..core.words import NO_HEAD, Words, blanks, strings
from ..documents.corpus import PathLike, annotated_files, read, write
from ..documents.records import batches, to_docs, to_sentences
from ..formats.detection import DOCBIN
from ..formats.registry import FORMATS, read_parses
from ..formats.sentence import Sentence
from ..formats.spooled_corpus import spool_sentences
from ..parsing.combiners import AgreementSVM, Combiner, Vote
from ..parsing.ensemble import Ensemble
from ..parsing.member import Member, Proposal, Sentences, Treebank
from ..parsing.relations import Relations, label_numbers
from ..parsing.trees import ROOT_LABEL, single_rooted
from ..tagging.tagset import Tags

_SVM_KIND = "combine"


class _ParsedFile:
    """A parser's output, which waits in a temporary file so that it can be of any size.

    arcs: as `Relations.of_parses` takes them.
    """

    def __init__(self, path: PathLike, sentences: Iterable[Sentence], spools: ExitStack) -> None:
        self.path, self.arcs = path, Counter[tuple[str, bool]]()
        self.sentences = spools.enter_context(spool_sentences(map(self._counted, sentences)))

    def _counted(self, sentence: Sentence) -> Sentence:
        for head, label in zip(sentence.heads, sentence.cells["deprel"], strict=True):
            self.arcs[label, head == 0] += head != NO_HEAD
        return sentence


class _FileMember(Member):
    """An ensemble member that reads one parser's finished output from `Sentences.cells`."""

    def __init__(self, number: int) -> None:
        self.columns = (f"heads {number}", f"labels {number}")

    def parse(self, sentences: Sentences) -> Proposal:
        heads, labels = self.columns
        return Proposal(sentences.cells[heads], sentences.cells[labels])


def combine(
    inputs: Sequence[PathLike],
    output: PathLike,
    *,
    gold: PathLike | None = None,
    tuning: Sequence[PathLike] = (),
    svm: PathLike | None = None,
    save_svm: PathLike | None = None,
    seed: int = 0,
    output_format: str | None = None,
    force: bool = False,
    **reading: Unpack[ReadOptions],
) -> None:
    """Write the first input with each sentence's combined tree, which has one root.

    inputs: each parser's output for the same sentences. They vote, and the earlier wins a tie.
        Their heads need not be trees.
    gold, tuning: a treebank that the parsers have not seen, and their outputs for it in the order
        of `inputs`. With these, the agreement SVM of Green et al. (2012) chooses the heads.
    save_svm, svm: where to save that SVM, and where to take it from instead of fitting it.
    force: allow replacing a file that exists. An earlier saved SVM is replaced without it.
    """
    if isinstance(inputs, str | Path) or len(inputs) < 2:
        raise LowresError("Give the outputs of at least two parsers.")
    if gold is None and (tuning or save_svm is not None):
        raise LowresError("To fit the SVM, give the gold tuning file with --gold.")
    if gold is not None and svm is not None:
        raise LowresError("Give a saved SVM (--svm) or the files to fit one (--gold), not both.")
    if gold is not None and len(tuning) != len(inputs):
        raise LowresError(
            f"There are {len(inputs)} parsers, but {len(tuning)} outputs for the gold tuning file. "
            "Give --tuning a file for each parser, in the same order."
        )
    if save_svm is not None and Path(save_svm).resolve() == Path(output).resolve():
        raise LowresError(f"The trees and the SVM cannot both be saved as {output}.")
    check_seed(seed)
    check_options(reading)
    if format := reading.get("format"):
        check_choice("format", format, FORMATS)

    outputs = [Output(Path(output))]
    if save_svm is not None:
        outputs.append(Output(Path(save_svm), is_corpus=False, is_ours=_is_svm))
    with (
        protecting(outputs, [*inputs, *tuning, gold, svm], reading, force=force) as drafts,
        ExitStack() as spools,
    ):
        files = [_ParsedFile(path, _read_votes(path, reading), spools) for path in inputs]
        _check_same_words(files)
        ensemble = _ensemble(files, Vote() if gold is None and svm is None else AgreementSVM())
        if svm is not None:
            _load_svm(ensemble, Path(svm))
        if gold is not None:
            reference = _ParsedFile(gold, to_sentences(read(gold, **reading)), spools)
            parses = [_ParsedFile(path, _read_votes(path, reading), spools) for path in tuning]
            _check_same_words([reference, *parses])
            _tune(ensemble, reference, parses, seed=seed)
        write(to_docs(_combined(ensemble, files), Vocab()), drafts[0], format=output_format)
        if save_svm is not None:
            state = {"kind": _SVM_KIND, "n_parsers": len(files), "svm": ensemble.combiner.state()}
            drafts[1].write_bytes(state_to_bytes(state))


def _ensemble(files: Sequence[_ParsedFile], combiner: Combiner) -> Ensemble:
    members = {str(number): _FileMember(number) for number in range(len(files))}
    ensemble = Ensemble(members, combiner, tuning_share=0, refit=False)
    arcs = Counter[tuple[str, bool]]()
    for file in files:
        arcs.update(file.arcs)
    ensemble.relations = Relations.of_parses(arcs)
    return ensemble


def _read_votes(path: PathLike, reading: ReadOptions) -> Iterator[Sentence]:
    for file, options in annotated_files(path, reading):
        is_docbin = options["format"] == DOCBIN
        sentences = to_sentences(read(file, **options)) if is_docbin else read_parses(file, options)
        yield from (replace(sentence, heads=list(_votes(sentence))) for sentence in sentences)


def _votes(sentence: Sentence) -> Iterator[int]:
    """Each word's head, or `NO_HEAD` where no tree could have that arc."""
    arcs = zip(sentence.heads, sentence.cells["deprel"], strict=True)
    for word, (head, label) in enumerate(arcs, 1):
        if head == word:  # As in spaCy, a root may be written as its own head.
            yield 0 if label.lower() == ROOT_LABEL else NO_HEAD
        else:
            yield head if 0 <= head <= len(sentence) else NO_HEAD


def _check_same_words(files: Sequence[_ParsedFile]) -> None:
    """The files must have heads, and the same words in the same sentences."""
    for number, sentences in enumerate(zip_longest(*(file.sentences for file in files))):
        forms = [_normal_forms(sentence) if sentence else [] for sentence in sentences]
        for word, found in enumerate(zip_longest(*forms)):
            for file, form in zip(files, found, strict=True):
                if form != found[0]:
                    raise LowresError(
                        f"The files' words first differ in sentence {number + 1}:\n"
                        f"  {_describe(files[0], number, word)}\n  {_describe(file, number, word)}"
                    )
    for file in files:
        if not file.arcs.total():
            raise LowresError(f"{file.path} has no heads. Give files that have been parsed.")


def _normal_forms(sentence: Sentence) -> list[str]:
    return [unicodedata.normalize("NFC", form) for form in sentence.forms]


def _describe(file: _ParsedFile, number: int, word: int) -> str:
    """Say what the file has at a word of a sentence, both counted from 0."""
    if not len(file.sentences):
        return f"{file.path}: the file is empty"
    sentence = next(islice(file.sentences, min(number, len(file.sentences) - 1), None))
    if number == len(file.sentences):
        word, found = -1, "the file ends after this word"
    elif word == len(sentence):
        word, found = -1, "the sentence ends after this word"
    else:
        found = repr(sentence.forms[word])
    place = f"{sentence.path}, line {sentence.lines[word]}" if sentence.lines else file.path
    return f"{place}: {found}"


def _arcs(sentences: Sequence[Sentence]) -> tuple[np.ndarray, np.ndarray]:
    """Return the heads and the labels, both (N,)."""
    heads = np.array([head for sentence in sentences for head in sentence.heads])
    return heads, strings(label for sentence in sentences for label in sentence.cells["deprel"])


def _sentences(ensemble: Ensemble, parses: Sequence[Sequence[Sentence]]) -> Sentences:
    """Join each parser's version of the same sentences."""
    # Long sentences are not cut into windows here, since the arcs between windows would be lost.
    words = Words.from_sentences([sentence.forms for sentence in parses[0]])
    cells: dict[str, np.ndarray] = {}
    for member, (heads, labels) in zip(ensemble.members, map(_arcs, parses), strict=True):
        numbers = label_numbers(words, heads, labels, ensemble.relations.names)
        cells.update(zip(member.columns, (heads, numbers), strict=True))
    tags = Tags.blank(len(words))
    return Sentences(words, tags.upos, tags, cells=cells)


def _tune(
    ensemble: Ensemble, gold: _ParsedFile, outputs: Sequence[_ParsedFile], *, seed: int
) -> None:
    sentences = _sentences(ensemble, [list(file.sentences) for file in outputs])
    (gold_heads, gold_labels), relations = _arcs(list(gold.sentences)), ensemble.relations
    heads, _ = single_rooted(sentences.words, gold_heads)
    labels = label_numbers(sentences.words, gold_heads, gold_labels, relations.names)
    treebank = Treebank(sentences, heads, labels, relations.names, int(relations.on_root.argmax()))
    ensemble.tune(treebank, ensemble.trust, seed=seed)


def _is_svm(path: Path) -> bool:
    try:
        return state_from_bytes(path.read_bytes(), str(path)).get("kind") == _SVM_KIND
    except LowresError:
        return False


def _load_svm(ensemble: Ensemble, path: Path) -> None:
    if not path.is_file():
        raise LowresError(f"The SVM {path} does not exist.")
    state = state_from_bytes(path.read_bytes(), str(path))
    if state.get("kind") != _SVM_KIND:
        raise LowresError(f"{path} is not an SVM saved by `spacy lowres combine --save-svm`.")
    if state["n_parsers"] != len(ensemble.members):
        raise LowresError(
            f"{path} was fitted for {state['n_parsers']} parsers, but {len(ensemble.members)} "
            "files were given. Give the same parsers in the same order."
        )
    ensemble.combiner.load_state(state["svm"])


def _combined(ensemble: Ensemble, files: Sequence[_ParsedFile]) -> Iterator[Sentence]:
    for parses in zip(*(batches(file.sentences) for file in files), strict=True):
        sentences = _sentences(ensemble, parses)
        words = sentences.words
        no_heads, no_labels = np.full(len(words), NO_HEAD), blanks(len(words))
        parse = ensemble.parse(words, sentences, no_heads, no_labels)
        for sentence, span in zip(parses[0], words.spans(), strict=True):
            cells = sentence.cells | {"deprel": parse.labels[span].tolist()}
            yield replace(sentence, heads=parse.heads[span].tolist(), cells=cells)
