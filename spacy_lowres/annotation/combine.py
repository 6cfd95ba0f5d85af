"""Combine the files that any parsers wrote for the same sentences."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple, Unpack

import numpy as np
from spacy.vocab import Vocab

from ..core.errors import LowresError, check_choice, check_seed
from ..core.protection import Output, protecting
from ..core.read_options import ReadOptions, check_options
from ..core.storage import state_from_bytes, state_to_bytes
from ..core.words import NO_HEAD, Words, blanks, strings
from ..documents.corpus import PathLike, annotated_files, read, write
from ..documents.records import to_docs, to_sentences
from ..formats.detection import DOCBIN
from ..formats.registry import FORMATS, read_parses
from ..formats.sentence import Sentence
from ..parsing.combiners import AgreementSVM, Combiner, Vote
from ..parsing.ensemble import Ensemble
from ..parsing.member import Member, Proposal, Sentences, Treebank
from ..parsing.relations import Relations, label_numbers
from ..parsing.trees import ROOT_LABEL, single_rooted
from ..tagging.tagset import Tags

_SVM_KIND = "combine"


class _ParsedFile(NamedTuple):
    path: Path
    sentences: list[Sentence]

    def words(self) -> Words:
        return Words.from_sentences([sentence.forms for sentence in self.sentences])

    def heads(self) -> np.ndarray:
        return np.array([head for sentence in self.sentences for head in sentence.heads])

    def labels(self) -> np.ndarray:
        return strings(label for sentence in self.sentences for label in sentence.cells["deprel"])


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
    with protecting(outputs, [*inputs, *tuning, gold, svm], reading, force=force) as drafts:
        files = [_read_votes(path, reading) for path in inputs]
        _check_same_words(files)
        ensemble = _ensemble(files, Vote() if gold is None and svm is None else AgreementSVM())
        if svm is not None:
            _load_svm(ensemble, Path(svm))
        if gold is not None:
            reference = _ParsedFile(Path(gold), list(to_sentences(read(gold, **reading))))
            parses = [_read_votes(path, reading) for path in tuning]
            _check_same_words([reference, *parses])
            _tune(ensemble, reference, parses, seed=seed)
        write(to_docs(_combined(ensemble, files), Vocab()), drafts[0], format=output_format)
        if save_svm is not None:
            state = {"kind": _SVM_KIND, "n_parsers": len(files), "svm": ensemble.combiner.state()}
            drafts[1].write_bytes(state_to_bytes(state))


def _ensemble(files: Sequence[_ParsedFile], combiner: Combiner) -> Ensemble:
    members = {str(number): _FileMember(number) for number in range(len(files))}
    ensemble = Ensemble(members, combiner, tuning_share=0, refit=False)
    ensemble.relations = Relations.of_parses(
        np.concatenate([file.heads() for file in files]),
        np.concatenate([file.labels() for file in files]),
    )
    return ensemble


def _read_votes(path: PathLike, reading: ReadOptions) -> _ParsedFile:
    sentences: list[Sentence] = []
    for file, options in annotated_files(path, reading):
        if options["format"] == DOCBIN:
            sentences += to_sentences(read(file, **options))
        else:
            sentences += read_parses(file, options)
    return _ParsedFile(Path(path), [replace(s, heads=list(_votes(s))) for s in sentences])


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
        forms = [sentence and _normal_forms(sentence) for sentence in sentences]
        for word, found in enumerate(zip_longest(*(words or [] for words in forms))):
            for file, form in zip(files, found, strict=True):
                if form != found[0]:
                    raise LowresError(
                        f"The files' words first differ in sentence {number + 1}:\n"
                        f"  {_describe(files[0], number, word)}\n  {_describe(file, number, word)}"
                    )
    for file in files:
        if (file.heads() == NO_HEAD).all():
            raise LowresError(f"{file.path} has no heads. Give files that have been parsed.")


def _normal_forms(sentence: Sentence) -> list[str]:
    return [unicodedata.normalize("NFC", form) for form in sentence.forms]


def _describe(file: _ParsedFile, number: int, word: int) -> str:
    """Say what the file has at a word of a sentence, both counted from 0."""
    if not file.sentences:
        return f"{file.path}: the file is empty"
    if number == len(file.sentences):
        sentence, word, found = file.sentences[-1], -1, "the file ends after this word"
    elif word == len(file.sentences[number]):
        sentence, word, found = file.sentences[number], -1, "the sentence ends after this word"
    else:
        sentence, found = file.sentences[number], repr(file.sentences[number].forms[word])
    place = f"{sentence.path}, line {sentence.lines[word]}" if sentence.lines else file.path
    return f"{place}: {found}"


def _sentences(ensemble: Ensemble, files: Sequence[_ParsedFile]) -> Sentences:
    # Long sentences are not cut into windows here, since the arcs between windows would be lost.
    words = files[0].words()
    cells: dict[str, np.ndarray] = {}
    for member, file in zip(ensemble.members, files, strict=True):
        heads = file.heads()
        labels = label_numbers(words, heads, file.labels(), ensemble.relations.names)
        cells.update(zip(member.columns, (heads, labels), strict=True))
    tags = Tags.blank(len(words))
    return Sentences(words, tags.upos, tags, cells=cells)


def _tune(
    ensemble: Ensemble, gold: _ParsedFile, outputs: Sequence[_ParsedFile], *, seed: int
) -> None:
    sentences, relations = _sentences(ensemble, outputs), ensemble.relations
    heads, _ = single_rooted(sentences.words, gold.heads())
    labels = label_numbers(sentences.words, gold.heads(), gold.labels(), relations.names)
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


def _combined(ensemble: Ensemble, files: Sequence[_ParsedFile]) -> list[Sentence]:
    sentences = _sentences(ensemble, files)
    words = sentences.words
    no_heads, no_labels = np.full(len(words), NO_HEAD), blanks(len(words))
    parse = ensemble.parse(words, sentences, no_heads, no_labels)
    return [
        replace(
            sentence,
            heads=parse.heads[span].tolist(),
            cells=sentence.cells | {"deprel": parse.labels[span].tolist()},
        )
        for sentence, span in zip(files[0].sentences, words.spans(), strict=True)
    ]
