from spacy_lowres.neural.stems import Stems, describe_stems
from spacy_lowres.neural.word_parts import word_parts

CORPUS = {"walks": "VERB", "walked": "VERB", "walker": "NOUN", "wall": "NOUN", "us": "PRON"}


def parts_of(form, corpus=CORPUS):
    stems = Stems(describe_stems(corpus, corpus.values()))
    return word_parts(["other", form], stems).bundles()[1]


def test_a_new_word_takes_the_commonest_tag_of_its_longest_known_beginning():
    assert parts_of("Walking")[:6] == [
        "=walking",
        "#LuLl",
        "~VERB 4",
        "+ing",
        "~VERB ing",
        "~VERBng",
    ]
    assert parts_of("walls")[2:4] == ["~NOUN 4", "+s"]


def test_a_word_of_the_corpus_is_not_told_its_own_tag():
    assert parts_of("walker")[2:4] == ["~VERB 5", "+r"]
    assert parts_of("us")[2:6] == ["~ 0", "", "", ""]


def test_untagged_words_give_no_stem():
    assert parts_of("walls", {"wall": ""})[2:6] == ["~ 0", "", "", ""]


def test_a_short_word_has_few_affixes():
    assert parts_of("Us")[6:] == ["<u", ">s", "<us", ">us", *[""] * 6]
