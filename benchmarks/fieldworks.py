"""A real FieldWorks export: read it, give it back, and analyse its last fifth from the rest.

python -m benchmarks.fieldworks DATA_FOLDER [--preset fast]

The files are counted, compared and scored with ElementTree, which shares no code with our reader.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from lxml import etree

import spacy_lowres

from .tables import print_table

_PHRASES = ".//phrases/*"
_WORDS = ".//words/word"


def item(element: Element, kind: str) -> str:
    return (element.findtext(f"item[@type='{kind}']") or "").strip()


def of_morphs(word: Element, *kinds: str) -> list[tuple[str, ...]]:
    return [tuple(item(morph, kind) for kind in kinds) for morph in word.iter("morph")]


def entries(word: Element) -> list[tuple[str | None, ...]]:
    return [
        (item(morph, "cf"), item(morph, "hn"), morph.get("type")) for morph in word.iter("morph")
    ]


LAYERS: dict[str, Callable[[Element], object]] = {
    "Morphemes, with their marks": lambda word: of_morphs(word, "txt"),
    "Morphemes' glosses": lambda word: [gloss for gloss in of_morphs(word, "gls") if any(gloss)],
    "Word's gloss": lambda word: item(word, "gls"),
    "Category": lambda word: item(word, "pos"),
}


def count(source: Path) -> None:
    words = ElementTree.parse(source).findall(_WORDS)
    tokens = [token for doc in spacy_lowres.read(source) for token in doc]
    rows = {
        "Words and punctuation": [len(words), len(tokens)],
        "Words with a gloss": [
            sum(bool(item(word, "gls")) for word in words),
            sum(bool(token._.lowres_word_gloss) for token in tokens),
        ],
        "Words with glossed morphemes": [
            sum(any(map(any, of_morphs(word, "gls"))) for word in words),
            sum(bool(token._.lowres_gloss) for token in tokens),
        ],
    }
    print_table("Count", ["ElementTree", "Ours"], rows, digits=0)


def comes_back_unchanged(source: Path, folder: Path) -> bool:
    spacy_lowres.convert(source, copy := folder / "copy.flextext")
    return source.read_bytes() == copy.read_bytes()


def split(source: Path, known: Path, covered: Path) -> int:
    """Write the first four fifths, and the whole with no analyses in the rest. Return the cut."""
    tree = ElementTree.parse(source)
    phrases = tree.findall(_PHRASES)
    cut = len(phrases) * 4 // 5
    for word in (word for phrase in phrases[cut:] for word in phrase.iterfind(_WORDS)):
        word[:] = [child for child in word if child.get("type") in ("txt", "punct")]
    tree.write(covered, "utf-8")
    for holder in tree.findall(".//phrases"):
        holder[:] = [phrase for phrase in holder if phrase not in phrases[cut:]]
    tree.write(known, "utf-8")
    return cut


def score(source: Path, output: Path, cut: int) -> None:
    gold, ours = (
        [w for p in ElementTree.parse(path).findall(_PHRASES)[cut:] for w in p.iterfind(_WORDS)]
        for path in (source, output)
    )
    pairs = list(zip(gold, ours, strict=True))
    hits = {
        name: [cell(answer) == cell(word) for answer, word in pairs if cell(answer)]
        for name, cell in LAYERS.items()
    }
    # A morpheme counts if its word has it in the gold analysis, at any place.
    morphs = [
        (entry in entries(answer), spelling in of_morphs(answer, "txt", "gls"))
        for answer, word in pairs
        if entries(answer)
        for entry, spelling in zip(entries(word), of_morphs(word, "txt", "gls"), strict=True)
    ]
    hits["Predicted morphemes with the gold `cf`, `hn` and type"] = [has for has, _ in morphs]
    hits["The same, among those with the right form and gloss"] = [has for has, ok in morphs if ok]
    rows = {name: [len(own), 100 * sum(own) / len(own)] for name, own in hits.items()}
    print_table("Last fifth", ["Scored", "Right, %"], rows)


def is_valid(path: Path, schema: Path) -> bool:
    """By the schema, once the export's own `<word>` for `<phrase>` is mended."""
    tree = etree.parse(path)
    for phrase in tree.iterfind(_PHRASES):
        phrase.tag = "phrase"
    return etree.XMLSchema(etree.parse(schema)).validate(tree)


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path)
    arguments.add_argument("--preset", default="fast")
    options = arguments.parse_args()
    source = options.data / "formats/vatlongos.flextext"
    count(source)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print(f"\nComes back unchanged: {comes_back_unchanged(source, folder)}")
        known, covered, output = (folder / f"{n}.flextext" for n in ("known", "covered", "output"))
        cut = split(source, known, covered)
        spacy_lowres.annotate(spacy_lowres.train(known, options.preset), covered, output)
        score(source, output, cut)
        schema = options.data / "formats/schemas/FlexInterlinear.xsd"
        print(f"\nValid by the schema: {is_valid(output, schema)}")


if __name__ == "__main__":
    main()
