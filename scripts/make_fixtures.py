"""python scripts/make_fixtures.py

Rewrite the newest format's folder in tests/saved from the samples: tiny models that between them
have every component, what they make of some text, and a DocBin. The tests load these, so they fail
when a change to the code would break users' files. A released format's files are never made again:
after a release, such a change must first raise `storage.FORMAT_VERSION`.
"""

import json
import shutil
import tempfile
from contextlib import chdir
from itertools import islice
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc, Span
from thinc.api import Config

import spacy_lowres
from spacy_lowres.core.storage import FORMAT_VERSION

ROOT = Path(__file__).resolve().parent.parent
SAVED = ROOT / "tests" / "saved" / f"format{FORMAT_VERSION}"
N_SENTENCES = 10
OWN_RULE = "NOUN|Number=Sing -> PROPN if shape=LuLl and tag[-1]=ADP  # Added by hand.\n"
DICTIONARY = """<lift><entry><lexical-unit><form lang="tr"><text>göl</text></form></lexical-unit>
<sense><gloss lang="en"><text>lake</text></gloss></sense></entry></lift>"""

SCHEDULE = {
    "@misc": "spacy_lowres.Schedule.v1",
    "min_steps": 60,
    "max_steps": 60,
    "learn_rate": 0.03,
}
WIDTHS = {"word_width": 4, "char_width": 8, "hidden_width": 8, "dropout": 0.1}


def block(name: str, registry: str = "misc", **settings: object) -> dict:
    return {f"@{registry}": f"spacy_lowres.{name}.v1", **settings}


def crf(features: str, **settings: object) -> dict:
    return block("CRF", features=block(features), iterations=10, **settings)


BIAFFINE = block("BiaffineHead", "architectures", hidden_width=8, arc_width=8, label_width=4)
MODELS = {
    "neural": {
        "lowres_senter": {},
        "lowres_encoder": {
            "model": block("AffixLSTM", "architectures", **WIDTHS),
            "schedule": SCHEDULE,
        },
        "fine_tagger": {"crf": crf("RichFeatures", algorithm="ap")},
        "lowres_lemmatizer": {},
        "crf_chunker": {
            "crf": crf("SteimelFeatures"),
            "templates": ["tag[0]", "tag[-1] tag[0]", "section[0] tag[0]"],
            "model": block("TagHead", "architectures"),
        },
        "ensemble_parser": {
            "members": {
                "biaffine": block("BiaffineMember", model=BIAFFINE),
                "reviser": block("ReviserMember", epochs=1),
                "eager": block("TransitionMember", system="nivreeager"),
            }
        },
    },
    "papers": {
        "coarse_tagger": {
            "encoder": block("CharWordGRU", "architectures", **WIDTHS),
            "schedule": SCHEDULE,
        },
        "crf_tagger": {"crf": crf("AvineshFeatures"), "coarse_crf": crf("SteimelFeatures")},
        "tbl_corrector": {"min_gain": 2},
        "crf_chunker": {"crf": crf("SteimelFeatures"), "templates": ["tag[0]", "boundary[0]"]},
        "ensemble_parser": {
            "members": ["stacklazy", "2planar"],
            "combiner": block("AgreementSVM"),
        },
    },
}


def first_sentences(name: str, n: int) -> list[Doc]:
    return list(islice(spacy_lowres.read(Path("corpus", name)), n))


def with_chunks(doc: Doc) -> Doc:
    doc.spans["chunks"] = [Span(doc, chunk.start, chunk.end, "NP") for chunk in doc.noun_chunks]
    return doc


def save_model(name: str, corpus: list[Doc]) -> None:
    components = {pipe: {"factory": pipe, **settings} for pipe, settings in MODELS[name].items()}
    tokenizer = block("Tokenizer", "tokenizers")
    settings = {"lang": "xx", "pipeline": list(components), "tokenizer": tokenizer}
    entries = (f"{token.text}\t{token.lemma_}\t{token.pos_}\n" for token in corpus[0])
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Config({"nlp": settings, "components": components}).to_disk("config.cfg")
        Path("lexicon.tsv").write_text("".join(entries), encoding="utf-8")
        lexicon = "lexicon.tsv" if name == "papers" else None
        nlp = spacy_lowres.train(corpus, config="config.cfg", lexicon=lexicon)
    if nlp.has_pipe("tbl_corrector"):
        corrector = nlp.get_pipe("tbl_corrector")
        rules = corrector.state()["rules"] + OWN_RULE
        (SAVED / "rules.txt").write_text(rules, encoding="utf-8", newline="\n")
    nlp.to_disk(SAVED / name)

    text = " ".join(doc.text for doc in first_sentences("test.conllu", 4))
    save_output(nlp, name, text, ["lowres_tag_prob", "lowres_head_prob", "lowres_dep_prob"])


def save_output(nlp: Language, name: str, text: str, names: list[str]) -> None:
    spacy_lowres.write([doc := nlp(text)], SAVED / f"{name}.conllu")
    probabilities = {name: [round(token._.get(name), 5) for token in doc] for name in names}
    expected = json.dumps({"text": text, "probabilities": probabilities})
    (SAVED / f"{name}.json").write_text(expected + "\n", encoding="utf-8", newline="\n")


def save_glosser() -> None:
    """It has every layer: the stem's gloss stands in for the word's own."""
    corpus = list(spacy_lowres.read(Path("docs/tutorial/glossed.sfm")))[:N_SENTENCES]
    for token in (token for doc in corpus for token in doc if token._.lowres_gloss):
        stem, *affixes = token._.lowres_gloss.split("-")
        token._.lowres_word_gloss = stem
        token._.lowres_morpheme_tags = "-".join(["stem", *["suffix"] * len(affixes)])
    with tempfile.TemporaryDirectory() as folder:
        (lift := Path(folder, "words.lift")).write_text(DICTIONARY, encoding="utf-8")
        pipeline = {"nlp.pipeline": ["lowres_glosser"]}
        nlp = spacy_lowres.train(corpus, "fast", lexicon=lift, overrides=pipeline)
    nlp.to_disk(SAVED / "glosser")
    text = " ".join(doc.text for doc in spacy_lowres.read(Path("docs/tutorial/unglossed.sfm")))
    save_output(nlp, "glosser", text, ["lowres_gloss_prob"])


def main() -> None:
    shutil.rmtree(SAVED, ignore_errors=True)
    SAVED.mkdir()
    with chdir(ROOT):  # Docs remember the path that they were read from.
        corpus = list(map(with_chunks, first_sentences("train.conllu", N_SENTENCES)))
        for name in MODELS:
            save_model(name, corpus)
        save_glosser()
        spacy_lowres.write(first_sentences("test.conllu", 10), SAVED / "test.spacy")


if __name__ == "__main__":
    main()
