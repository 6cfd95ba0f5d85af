"""Gloss the last fifth of an ELAN file with a model that is trained on the rest of it.

python -m benchmarks.elan DATA_FOLDER

The output is checked against ELAN's schema, and scored as pympi reads it.
"""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path

from lxml import etree
from pympi import Eaf

import spacy_lowres
from spacy_lowres.formats.registry import read_sentences
from spacy_lowres.glossing.tiers import MARKS

from .glossing import GLOSSER_ALONE
from .tables import print_table

WORDS, MORPHS = "A'ingae", "Ortografía vieja"
SCORED = {"Morphemes": "Morfema", "Glosses": "Gloss"}


def remove_last_fifth(source: Path, output: Path) -> list[str]:
    """Save the file without those sentences' morphemes, and return the ids of their words."""
    sentences = list(read_sentences(source, {}))
    lines = {line for each in sentences[-(len(sentences) // 5) :] for line in each.lines}
    tree = etree.parse(source)
    annotations = tree.findall("TIER/ANNOTATION/*")
    words = [each.get("ANNOTATION_ID") for each in annotations if each.sourceline in lines]
    owners = set(words)
    while below := [each for each in annotations if each.get("ANNOTATION_REF") in owners]:
        owners = {each.get("ANNOTATION_ID") for each in below}
        for holder in (each.getparent() for each in below):
            holder.getparent().remove(holder)
    tree.write(output, encoding="utf-8")
    return words


def cells(eaf: Eaf, tier: str) -> dict[str, list[str]]:
    """Each word's texts on a tier below the morphemes, without their marks."""
    texts = {owner: text for owner, text, *_ in eaf.tiers[tier][1].values()}
    following = {(word, before): id for id, (word, _, before, _) in eaf.tiers[MORPHS][1].items()}
    found = defaultdict(list)
    for word in eaf.tiers[WORDS][0]:
        morph = None
        while morph := following.get((word, morph)):
            found[word].append(texts.get(morph, "").strip(MARKS))
    return found


def check_intact(before: Eaf, after: Eaf) -> None:
    assert after.timeslots == before.timeslots
    assert after.media_descriptors == before.media_descriptors
    for name, (timed, referring, attributes, _) in before.tiers.items():
        assert (after.tiers[name][0], after.tiers[name][2]) == (timed, attributes), name
        assert referring.items() <= after.tiers[name][1].items(), name


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    formats = parser.parse_args().data / "formats"
    schema = etree.XMLSchema(file=str(formats / "schemas" / "EAFv3.0.xsd"))
    with tempfile.TemporaryDirectory() as folder:
        paths = formats / "aingae.eaf", Path(folder, "partial.eaf"), Path(folder, "drafted.eaf")
        words = remove_last_fifth(*paths[:2])
        nlp = spacy_lowres.train(paths[1], "fast", overrides=GLOSSER_ALONE)
        spacy_lowres.annotate(nlp, *paths[1:])
        schema.assertValid(etree.parse(paths[2]))
        gold, partial, drafted = (Eaf(str(path)) for path in paths)
    check_intact(partial, drafted)
    rows = {}
    for title, tier in SCORED.items():
        expected, found = cells(gold, tier), cells(drafted, tier)
        scored = [word for word in words if expected[word] and all(expected[word])]
        n_right = sum(found[word] == expected[word] for word in scored)
        rows[title] = [len(scored), 100 * n_right / len(scored)]
    print_table("aingae.eaf", ["Words scored", "Right (%)"], rows)


if __name__ == "__main__":
    main()
