from spacy_lowres.core.words import Words
from spacy_lowres.neural.respelling import common_spelling, familiar_spelling, respell


def words(text):
    return Words.from_sentences([text.split()])


def test_only_diacritics_that_one_side_lacks_are_dropped():
    table = common_spelling(words("ḳuş ʿaḳıl çoḳ"), words("kuş dağ çok"))
    assert respell(["Ḳuş", "ʿaḳıl", "çoḳ", "dağ", "ʿ"], table) == ["Kuş", "akıl", "çok", "dag", "ʿ"]


def test_vowel_signs_are_no_diacritics():
    assert common_spelling(words("తెలుగు हिन्दी 한국어"), words("plain letters")) == {}


def test_letters_that_break_up_a_tokenizers_pieces_are_dropped():
    def count_pieces(forms):
        return sum(1 + 2 * form.count("ḳ") for form in forms)

    assert familiar_spelling(words("ḳuş çoḳ şu"), count_pieces) == {"ḳ": "k"}
