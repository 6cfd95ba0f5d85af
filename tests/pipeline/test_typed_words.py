"""The same word, typed another way, gets the same analysis."""

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc

from spacy_lowres import read, train
from spacy_lowres.documents.batch import Batch
from spacy_lowres.documents.gold import gold_batch
from spacy_lowres.tagging.lexicon import Entry, Lexicon

COLUMNS = ("lemma", "upos", "xpos", "feats", "chunk", "head", "deprel")
CONFIG = """
[nlp]
lang = "xx"
pipeline = ["crf_tagger", "lowres_lemmatizer"]
[nlp.tokenizer]
@tokenizers = "spacy_lowres.Tokenizer.v1"
[components]
[components.crf_tagger]
factory = "crf_tagger"
coarse_crf = null
[components.lowres_lemmatizer]
factory = "lowres_lemmatizer"
"""


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    config = tmp_path_factory.mktemp("config") / "lemmas.cfg"
    config.write_text(CONFIG, encoding="utf-8")
    return lambda corpus: train(corpus, config=config)


@pytest.fixture(scope="module")
def lines(cases):
    return lambda name: (cases / "spelling" / name).read_text("utf-8").splitlines()


def analyse(nlp, words):
    starts = [True] + [False] * (len(words) - 1)
    doc = nlp(Doc(nlp.vocab, words=words, sent_starts=starts))
    assert [token.text for token in doc] == words
    batch = Batch([doc])
    return {column: batch.read(column).tolist() for column in COLUMNS}


def words_of(line):
    return line.replace(".", " .").split()


def one_sentence(folder, words):
    """Save words that are `form/lemma/upos`."""
    rows = ["\t".join([str(i), *word.split("/"), *"______"]) for i, word in enumerate(words, 1)]
    (folder / "corpus.conllu").write_text("\n".join([*rows, "\n"]), encoding="utf-8")
    return folder / "corpus.conllu"


@pytest.mark.parametrize(("dashes", "lemma"), [("-", "-"), ("-–", "—")])
def test_a_new_dash_has_its_own_lemma_if_the_corpus_tells_dashes_apart(
    trained, tmp_path, dashes, lemma
):
    nlp = trained(one_sentence(tmp_path, ["a/a/X", *(f"{d}/{d}/PUNCT" for d in dashes)]))
    found = analyse(nlp, ["a", "—"])
    assert (found["lemma"][1], found["upos"][1]) == (lemma, "PUNCT")


def test_a_capital_changes_nothing_for_a_lowercase_corpus(trained, lines, tmp_path):
    words = ["bu/bu/PRON", "ne/ne/PRON", "sözdür/söz/NOUN", "geldi/gel/VERB"]
    nlp = trained(one_sentence(tmp_path, words))
    found = [analyse(nlp, words_of(line)) for line in lines("capital.txt")]
    assert [analysis["lemma"][0] for analysis in found] == ["bu", "bu", "gel", "gel"]
    assert found[::2] == found[1::2]


def test_capitals_and_soft_hyphens_change_nothing(nlp, lines):
    ordinary, in_capitals = (analyse(nlp, words_of(line)) for line in lines("all-caps.txt"))
    assert in_capitals == ordinary
    assert ordinary["lemma"][1:3] == ["akan", "jual"]
    (line,) = lines("soft-hyphen.txt")
    assert analyse(nlp, words_of(line)) == analyse(nlp, words_of(line.replace("\u00ad", "")))


@pytest.mark.parametrize("name", ["neural", "papers"])
def test_models_of_format_1_restore_their_known_words(saved, name):
    nlp = spacy.load(saved / name)
    known = next(pipe.known_words for _, pipe in nlp.pipeline if hasattr(pipe, "known_words"))
    words = ["Bandung", *[word for word in known if word.islower() and len(word) > 4][:4], "."]
    expected = analyse(nlp, words)
    assert analyse(nlp, [word.upper() for word in words]) == expected
    assert analyse(nlp, ["\u00ad".join(word) for word in words]) == expected


def test_a_capital_i_may_be_dotless(trained, cases, lines):
    nlp = trained(cases / "spelling" / "dotless.conllu")
    lemmas = [analyse(nlp, words_of(line))["lemma"][-3] for line in lines("dotless.txt")]
    assert lemmas == ["ışık", "ışık", "insan"]
    assert analyse(nlp, ["Islık", "geldi", "."])["lemma"][0] == "ıslık"


def test_a_curly_apostrophe_changes_nothing(trained, cases, lines):
    nlp = trained(cases / "spelling" / "toy.conllu")
    straight, curly = (analyse(nlp, words_of(line)) for line in lines("curly.txt"))
    assert curly == straight


def test_half_of_a_split_word_teaches_no_lemma_or_features(trained, cases, lines):
    nlp = trained(cases / "spelling" / "toy.conllu")
    found = analyse(nlp, words_of(*lines("goeswith.txt")))
    assert (found["lemma"][2], found["upos"][2]) == ("casa", "NOUN")
    assert "Typo" not in "".join(found["feats"])


def test_a_new_name_keeps_its_capital(trained, cases):
    found = analyse(trained(cases / "spelling" / "toy.conllu"), words_of("Rosa vede pan."))
    assert (found["lemma"][0], found["upos"][0]) == ("Rosa", "PROPN")


def test_a_lexicon_may_have_other_marks_than_the_corpus():
    lexicon = Lexicon({"d’l": Entry("de"), "ışık": Entry("ışık")})
    assert [lexicon[form].root for form in ("d'l", "D'l", "Işık")] == ["de", "de", "ışık"]


def test_lemma_probabilities_are_about_the_share_of_right_lemmas(nlp, sample):
    gold = list(read(sample / "test.conllu"))
    docs = (Doc(nlp.vocab, words=[token.text for token in doc]) for doc in gold)
    lemmas, probs = Batch(list(nlp.pipe(docs))).column("lemma")
    assert probs.mean() == pytest.approx(np.mean(lemmas == Batch(gold).read("lemma")), abs=0.05)
    assert probs.max() < 1


def test_a_lemma_is_less_sure_without_a_tag(nlp):
    lemmatizer = nlp.get_pipe("lowres_lemmatizer")
    docs = [Doc(nlp.vocab, words=["dan"], pos=pos) for pos in (["CCONJ"], None)]
    tagged, untagged = Batch(list(lemmatizer.pipe(docs))).column("lemma").probs
    assert untagged < tagged


def test_a_treebank_in_capitals_loses_little(trained, shared_data):
    folder = shared_data / "treebanks" / "ota_dudu"
    nlp, gold = trained(folder / "train-100.conllu"), list(read(folder / "train.conllu"))[-200:]

    def accuracy(retype):
        docs = (Doc(nlp.vocab, words=[retype(token.text) for token in doc]) for doc in gold)
        return np.mean(Batch(list(nlp.pipe(docs))).read("lemma") == Batch(gold).read("lemma"))

    assert accuracy(str.upper) > accuracy(str) - 0.05


def test_a_subtype_of_goeswith_marks_a_split_word_too(cases, tmp_path):
    text = (cases / "spelling/toy.conllu").read_text("utf-8")
    (tmp_path / "a.conllu").write_text(text.replace("goeswith", "goeswith:typo"), "utf-8")
    plain, subtyped = (
        gold_batch(list(read(file))).read("lemma").tolist()
        for file in (cases / "spelling/toy.conllu", tmp_path / "a.conllu")
    )
    assert subtyped == plain
    assert "casamento" not in subtyped
