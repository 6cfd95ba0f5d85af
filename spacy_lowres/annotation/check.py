"""`check`: list all of a corpus's faults at once, and count what it holds."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Unpack

from spacy.tokens import Doc

from ..core.errors import CorpusError, Fault, LowresError, check_choice
from ..core.layers import LAYERS, PREDICTED, TIERS
from ..core.limits import check_tags
from ..core.read_options import ReadOptions, check_options
from ..core.words import NO_FEATURES, is_punctuation
from ..documents.corpus import Source, annotated_files, items_of, read
from ..documents.gold_tiers import stray_gloss_layer
from ..documents.records import to_sentences
from ..formats.detection import DOCBIN, input_format
from ..formats.faults import Parsed
from ..formats.morphemes import is_complete, with_gaps
from ..formats.registry import FORMATS, parse_file
from ..formats.sentence import Sentence
from ..glossing.tiers import line_up, split_tier
from ..parsing.trees import ROOT_LABEL
from .contradictions import fault_at, misplaced_roots
from .typos import find_typos

_TAG_COLUMNS = ("upos", "xpos")
_FEW_SENTENCES = 2
# The layers that may have a part for each morpheme, and what those parts are.
_PARTS = {"morpheme_glosses": "glosses", "gloss": "glosses", "morpheme_tags": "tags"}


@dataclass
class LayerCounts:
    """How many words have a layer, how many sentences have it on every word, and its labels."""

    words: int = 0
    sentences: int = 0
    labels: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class Label:
    """A label and its first place. For a possible typo, `usual` is what was probably meant."""

    column: str
    text: str
    count: int
    path: str
    line: int
    usual: str | None = None


@dataclass
class CheckResult:
    """What `check` found. The counts cover only the sentences that could be read.

    faults: what must be mended.
    warnings: what trains, but may be a mistake.
    unread: what the files have besides their layers, which nothing learns from.
    """

    faults: list[Fault] = field(default_factory=list)
    warnings: list[Fault] = field(default_factory=list)
    sentences: int = 0
    words: int = 0
    forms: int = 0
    longest_sentence: int = 0
    layers: dict[str, LayerCounts] = field(default_factory=dict)
    unread: list[str] = field(default_factory=list)
    seen_once: list[Label] = field(default_factory=list)
    typos: list[Label] = field(default_factory=list)


def check(corpus: Source, **reading: Unpack[ReadOptions]) -> CheckResult:
    """Read the whole corpus, and report its faults instead of raising them."""
    check_options(reading)
    if format := reading.get("format"):
        check_choice("format", format, FORMATS)
    result = CheckResult()
    layers: dict[str, LayerCounts] = defaultdict(LayerCounts)
    first_uses: dict[tuple[str, str], Fault] = {}
    forms: list[str] = []
    tags: list[str] = []
    originals: dict[tuple[str, ...], Sentence] = {}
    ids: dict[tuple[str, str], Fault] = {}
    other_roots: list[Fault] = []
    uneven: dict[str, list[Fault]] = defaultdict(list)
    n_with_both_glosses = 0
    # To notice sentence ids in a tag column, find the sentences whose words all have the same tag.
    n_tagged: Counter[str] = Counter()
    uniform: dict[str, dict[str, Fault]] = defaultdict(dict)
    for sentence in _read_sentences(corpus, reading, result):
        result.sentences += 1
        result.words += len(sentence)
        result.longest_sentence = max(result.longest_sentence, len(sentence))
        forms += sentence.forms
        tags += sentence.tags or sentence.cells["upos" if sentence.has("upos") else "xpos"]
        _count_layers(sentence, layers)
        for column, word, label in _labels(sentence):
            layers[column].labels[label] += 1
            if (column, label) not in first_uses:
                first_uses[column, label] = fault_at(sentence, word, "")
        result.faults += [*misplaced_roots(sentence), *_repeated_features(sentence)]
        result.unread += [name for name in sentence.unread if name not in result.unread]
        result.warnings += _second_root(sentence)
        result.warnings += _repeated_id(sentence, ids)
        original = originals.setdefault(tuple(sentence.forms), sentence)
        result.warnings += _conflict(sentence, original)
        for column in _TAG_COLUMNS:
            if (cells := _columns(sentence).get(column)) and len(cells) > 1 and all(cells):
                n_tagged[column] += 1
                if len(set(cells)) == 1:
                    uniform[column][cells[0]] = fault_at(
                        sentence, 0, f"has the {column} {cells[0]}"
                    )
        other_roots += _other_root_labels(sentence)
        for name, fault in _uneven_tiers(sentence):
            uneven[name].append(fault)
        n_with_both_glosses += sentence.has("gloss") and sentence.has("morpheme_glosses")
    n_glossed = layers["gloss"].words, layers["morpheme_glosses"].words
    if stray_gloss_layer(*n_glossed, n_with_both_glosses) != "gloss":
        uneven.pop("gloss", None)  # A word's own gloss need not follow its morphemes.
    result.warnings += chain.from_iterable(uneven.values())
    # Some treebanks give roots many labels, so warn only if `root` is the usual one.
    if len(other_roots) < layers["deprel"].labels[ROOT_LABEL]:
        result.warnings += other_roots
    for column, places in uniform.items():
        if len(places) > max(_FEW_SENTENCES, n_tagged[column] / 2):
            place = next(iter(places.values()))
            cause = f"{place.cause}. Most sentences have one {column} of their own on all their "
            cause += "words, so this column may hold their ids"
            result.warnings.append(place._replace(cause=cause))
    try:
        check_tags(forms, tags)
    except LowresError as error:
        place = next(place for (column, _), place in first_uses.items() if column in _TAG_COLUMNS)
        result.faults.append(place._replace(cause=str(error)))

    result.faults.sort()
    result.warnings.sort()
    result.forms = len(set(forms))
    if not layers["feats"].labels:  # Every word's FEATS are `_`.
        del layers["feats"]
    result.layers = {name: layers[name] for name in PREDICTED if layers[name].words}
    for column, layer in result.layers.items():
        counts = layer.labels
        result.seen_once += (
            Label(column, label, 1, *first_uses[column, label][:2])
            for label, count in counts.items()
            if count == 1
        )
        result.typos += (
            Label(column, label, counts[label], *first_uses[column, label][:2], usual)
            for label, usual in find_typos(counts)
            if column != "chunk" or label[0] == usual[0]
        )
    return result


def _read_sentences(
    corpus: Source, reading: ReadOptions, result: CheckResult
) -> Iterator[Sentence]:
    def skip(file: Path, cause: str) -> None:
        result.warnings.append(Fault(str(file), 1, f"this file is not read: {cause}"))

    faults = result.faults
    for item in items_of(corpus):
        if isinstance(item, Doc):
            yield from to_sentences([item])
            continue
        for file, options in annotated_files(item, reading, skip):
            try:
                for parsed in _parse(file, options):
                    if isinstance(parsed, Sentence):
                        yield parsed
                    else:
                        faults += parsed.faults
            except CorpusError as error:  # The rest of this file cannot be read.
                faults += error.faults
            except LowresError as error:
                faults.append(Fault(str(file), 1, str(error).removeprefix(f"{file}: ")))


def _parse(path: Path, reading: ReadOptions) -> Iterator[Parsed]:
    if input_format(path, reading) == DOCBIN:
        return to_sentences(read(path, **reading))
    return parse_file(path, reading)


def _columns(sentence: Sentence) -> dict[str, list[str]]:
    """The cells of each layer. A file's only tag column is UPOS if it mostly has UD tags."""
    columns = {name: sentence.values(name) for name in PREDICTED}
    columns |= {
        name: list(map(with_gaps, columns[name])) for name in TIERS if any(columns.get(name, ()))
    }
    if sentence.tags:
        kept, dropped = ("upos", "xpos") if sentence.tags_are_upos else ("xpos", "upos")
        columns[kept] = sentence.tags
        del columns[dropped]
    return columns


def _count_layers(sentence: Sentence, layers: dict[str, LayerCounts]) -> None:
    for name, cells in _columns(sentence).items():
        layers[name].words += sum(map(bool, cells))
        pairs = zip(sentence.forms, cells, strict=True)  # Punctuation is seldom glossed.
        is_glossed = any(cells) and all(is_complete(c) or is_punctuation(f) for f, c in pairs)
        layers[name].sentences += is_glossed if name in TIERS else all(cells)


def _labels(sentence: Sentence) -> Iterator[tuple[str, int, str]]:
    for column, cells in _columns(sentence).items():
        for word, cell in enumerate(cells if LAYERS[column].has_labels else ()):
            for label in _labels_in(column, cell):
                if label and label != NO_FEATURES:
                    yield column, word, label


def _labels_in(column: str, cell: str) -> list[str]:
    """Of glosses, only the grammatical ones are labels. They have a capital, as `PL` has."""
    if column in TIERS:
        return [
            part for part in split_tier(cell) if column == "morpheme_tags" or part != part.lower()
        ]
    return cell.split("|") if column == "feats" else [cell]


def _repeated_features(sentence: Sentence) -> Iterator[Fault]:
    for word, feats in enumerate(sentence.cells["feats"]):
        keys = [item.partition("=")[0] for item in feats.split("|") if "=" in item]
        if len(set(keys)) < len(keys):
            yield fault_at(sentence, word, f"has {max(keys, key=keys.count)} twice in {feats}")


def _uneven_tiers(sentence: Sentence) -> Iterator[tuple[str, Fault]]:
    """Yield the layer and the place of each cell that lacks a part for each morpheme."""
    morphemes = list(map(with_gaps, sentence.values("morphemes")))
    for name, parts in _PARTS.items() if any(morphemes) else ():
        for word, (own, cell) in enumerate(zip(morphemes, sentence.values(name), strict=True)):
            if own and with_gaps(cell) and not line_up(own, cell):
                cause = f"has unequal numbers of morphemes and {parts}: {own} has "
                cause += f"{len(split_tier(own))}, and {cell} has {len(split_tier(cell))}"
                yield name, fault_at(sentence, word, cause)


def _second_root(sentence: Sentence) -> Iterator[Fault]:
    roots = [word for word, head in enumerate(sentence.heads) if head == 0]
    if len(roots) > 1:
        yield fault_at(sentence, roots[1], f"is a root, and so is word {roots[0] + 1}")


def _other_root_labels(sentence: Sentence) -> Iterator[Fault]:
    if sentence.heads.count(0) == 1:
        label = sentence.cells["deprel"][word := sentence.heads.index(0)]
        if label and label.lower() != ROOT_LABEL:
            yield fault_at(sentence, word, f"has the head 0, but the label {label}")


def _repeated_id(sentence: Sentence, ids: dict[tuple[str, str], Fault]) -> Iterator[Fault]:
    if name := sentence.value("sent_id"):
        place = fault_at(sentence, 0, "")
        if (first := ids.setdefault((sentence.path, name), place)) is not place:
            yield place._replace(cause=f"the sentence at line {first.line} also has the id {name}")


def _conflict(sentence: Sentence, first: Sentence) -> Iterator[Fault]:
    """The first cell in which a sentence differs from an earlier copy of its words."""
    if first is sentence:
        return
    earlier = _columns(first)
    for column, cells in _columns(sentence).items():
        for word, (cell, other) in enumerate(zip(cells, earlier.get(column, ()), strict=False)):
            if cell != other and all(map(is_complete if column in TIERS else bool, (cell, other))):
                path, line, _ = fault_at(first, word, "")
                cause = f"has the {column} {cell}, but {other} in the same sentence at "
                yield fault_at(sentence, word, f"{cause}{path}, line {line}")
                return
