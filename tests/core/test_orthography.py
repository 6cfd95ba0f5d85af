"""Words restored to the spelling of small invented corpora."""

import pytest

from spacy_lowres.core.orthography import Orthography
from spacy_lowres.core.words import Words

NEWS = """
The minister met Anna in Oslo .
Prices rose in the spring .
The bank said that NATO would pay .
" Nobody came , " said the minister .
Anna said that prices fell .
"""
NAMES_ONLY = "urbem Marcus amat .\nvenit Iulia in urbem .\namat Marcus Iuliam ."
LOWERCASE = "bu ışık geldi\nkır at geldi\nbir insan kaldı\nkir kaldı"


def words_of(text):
    return Words.from_sentences([line.split(" ") for line in text.strip().split("\n")])


def restored(corpus, text):
    return " ".join(Orthography.of_corpus(words_of(corpus)).restore(words_of(text)).forms)


@pytest.mark.parametrize("corpus", [NEWS, NAMES_ONLY, LOWERCASE, NEWS.upper()])
def test_a_corpus_is_in_its_own_orthography(corpus):
    assert restored(corpus, corpus) == " ".join(corpus.split())


@pytest.mark.parametrize(
    "typed",
    [
        "THE MINISTER SAID THAT ANNA WOULD PAY NATO .",
        "the minister said that anna would pay nato .",
        "The Minister Said That Anna Would Pay NATO .",
        "The MINISTER said that Anna WOULD PAY NATO .",
        "the minister said that Anna would pay NATO .",
        "\ufeffThe mi\u00adnister said\u200e that An\u200cna would pay NATO .\u200f",
    ],
)
def test_each_way_of_typing_gives_the_same_words(typed):
    assert restored(NEWS, typed) == "The minister said that Anna would pay NATO ."


def test_the_capitals_of_an_ordinary_sentence_stay():
    text = "Zorba met the Spring Bank and the UN in McLean with an iPhone ."
    assert restored(NEWS, text) == text


def test_new_words_in_a_heading_are_guessed():
    assert restored(NEWS, "MINISTERS SAID THAT BANKS FELL .") == "Ministers said that banks fell ."


def test_a_common_word_has_a_capital_only_in_a_longer_name():
    corpus = "We met at Market Square .\n" * 3 + "We met at Oslo .\nWe like the market ."
    assert restored(corpus, "WE MET AT MARKET .") == "We met at market ."
    assert restored(corpus, "WE MET AT MARKET SQUARE .") == "We met at Market Square ."


def test_a_corpus_may_capitalize_names_alone():
    assert restored(NAMES_ONLY, "Amat Iulia Tullium .") == "amat Iulia Tullium ."
    assert restored(NAMES_ONLY, "Marcus venit .") == "Marcus venit ."


def test_a_corpus_may_be_in_one_case():
    assert restored(LOWERCASE, "Bu Ankara GELDİ") == "bu ankara geldi"
    assert restored(NEWS.upper(), "Anna left .") == "ANNA LEFT ."


def test_headings_in_the_corpus_teach_no_capitals():
    corpus = NEWS + "PRICES FELL IN THE SPRING\nPRICES FELL"
    assert restored(corpus, "PRICES FELL") == "Prices fell"


def test_dotted_and_dotless_i_meet_only_in_a_plain_capital():
    assert restored(LOWERCASE, "IŞIK BIR INSAN") == "ışık bir insan"
    assert restored(LOWERCASE, "Kır KİR bır") == "kır kir bır"
    assert restored(LOWERCASE, "İKİ ILIK") == "iki ılık"


def test_capitals_may_lack_their_accents():
    assert restored("ο λόγος ήταν καλός", "ΚΑΛΟΣ ΛΟΓΟΣ") == "καλός λόγος"


def test_a_script_without_capitals_leaves_foreign_words_alone():
    assert restored("అతను వచ్చాడు\nఆమె వచ్చింది", "DNA వచ్చింది Apple") == "DNA వచ్చింది Apple"


@pytest.mark.parametrize(
    ("corpus", "typed", "expected"),
    [
        ("d'l pan", "d’l o’ka", "d'l o'ka"),
        ("d’l d’l d'l pan", "d'l o'ka oʼka", "d’l o’ka o’ka"),
        ("oʻz maʼno", "oʻt aʼlo", "oʻt aʼlo"),
        ('" a " - b', "“ a ” – b", '" a " - b'),
        ("« a » - b — c", '" a " “ b ” — -', "« a » « b » — -"),
        ("می\u200cروم", "میروم می\u200cشود میـروم", "می\u200cروم می\u200cشود می\u200cروم"),
        ("sa\u00adham itu", "saham sah\u00adam", "saham saham"),
        ("یک", "\u064a\u0643 \ufedb", "یک ک"),
        ("fine", "ﬁne \u00ad ـ", "fine \u00ad ـ"),
    ],
)
def test_marks_become_those_of_the_corpus(corpus, typed, expected):
    assert restored(corpus, typed) == expected


@pytest.mark.parametrize("corpus", [".", "1", "A", "İ ß", NEWS, LOWERCASE, NEWS.upper()])
def test_any_corpus_gives_any_word_a_form(corpus):
    forms = ["İ", "ß", "ǅ", "ŉ", "中", "\0", "\u200b", "I" * 500, "x" * 10_000, "ⓐ", "ª", "1A"]
    orthography = Orthography.of_corpus(words_of(corpus))
    words = orthography.restore(Words.from_sentences([forms, *([form] for form in forms)]))
    assert len(words) == 2 * len(forms)
    assert all(words.types)
    assert len(set(words.types)) == len(words.types)


def test_a_new_word_in_lowercase_is_never_taken_for_an_acronym():
    corpus = NEWS + "The BBC and CNN met NBC .\nAnna met BBC CNN NBC ."
    assert restored(corpus, "anna met bbc cbc nbn .").split()[2:5] in (
        ["BBC", first, second] for first in ("cbc", "Cbc") for second in ("nbn", "Nbn")
    )
