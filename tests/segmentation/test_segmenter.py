import random
import unicodedata

import pytest

from spacy_lowres import memo
from spacy_lowres.segmentation.segmenter import Segmenter


def words(segmenter, text):
    pieces, _, _, forms = segmenter(text)
    return [forms.get(i, piece) for i, piece in enumerate(pieces) if not piece.isspace()]


@pytest.fixture(scope="module")
def spanish(corpus):
    return Segmenter.fit(
        corpus(
            "Vengo del=de+el mar|.",
            "Voy al=a+el hotel con Al|.",
            "Quiero comerlo=comer+lo y beberlo=beber+lo|.",
            "Hay que mirarlo=mirar+lo en el cielo|, no en el suelo|.",
            "Un pelo|, un palo y un vuelo de papel|.",
            "Vou à=a+a praia às=a+as dez|.",
            "Cuesta 10~000 o 25~000 pesos|.",
        )
    )


@pytest.mark.parametrize(
    "expected",
    [
        "(|Ya|,| |rata-rata| |3,5|%| |pukul| |10:30|...|)",
        "“|Apa|?!|”| |ma'af| |e.g.| |«|x|»|)|)",
        "ሰላም|፡|ነው|።| |کتاب|،| |؟| |वह|।",
        "می\u200cروم| |ఇల్లు|.| |👩\u200d🔬|🇮🇩|!",
        "lihat| |https://a.id/b?c=1|,| |a.b+c@d-e.org|.| |&gt;",
        "买|iPhone|。",
    ],
)
def test_the_rule_alone_splits_punctuation_of_any_script(expected):
    tokens = [token for token in expected.split("|") if token != " "]
    assert words(Segmenter(), expected.replace("|", "")) == tokens


def test_hyphens_apostrophes_and_numbers_follow_the_corpus(corpus):
    segmenter = Segmenter.fit(
        corpus(
            "l'|eau du nord|-|est coûte 5|€",
            "l'|ami d'|ici va au sud|-|ouest",
            "j'|aime le franco|-|belge à 20% ou 35%",
        )
    )
    expected = ["l'", "orange", "anglo", "-", "saxonne", "70%"]
    assert words(segmenter, "l'orange anglo-saxonne 70%") == expected


def test_a_corpus_without_spacing_splits_punctuation_and_keeps_its_words(corpus):
    sentences = ["Dr. Ali datang .", "Ia ( kata Prof. Sri ) pergi , bukan ?", "Beli di Yahoo! ."]
    segmenter = Segmenter.fit(corpus(*sentences, "anak-anak - semua - tidur ."))
    expected = "Kata Prof. Budi , ( Dr. Ani ) di Yahoo! lari-lari ! Sudah ."
    text = "Kata Prof. Budi, (Dr. Ani) di Yahoo! lari-lari! Sudah."
    assert words(segmenter, text) == expected.split()


@pytest.mark.parametrize("separator", ["|", " "], ids=["original spacing", "none"])
def test_a_script_without_spaces(corpus, separator):
    rng = random.Random(0)
    people, verbs = ["我", "他们", "老师", "小朋友"], ["喜欢", "买", "看见", "要"]
    things = ["苹果", "书", "自行车", "茶", "电脑"]
    sentences = [
        [*map(rng.choice, (people, verbs, people)), "的", rng.choice(things), "。"]
        for _ in range(60)
    ]
    segmenter = Segmenter.fit(corpus(*map(separator.join, sentences[:40])))
    expected = [word for sentence in sentences[40:] for word in sentence]
    assert words(segmenter, "".join(expected)) == expected


def test_contractions_get_slices_and_true_forms(spanish):
    pieces, spaces, multiwords, forms = spanish("Del mar al sol")
    assert pieces == ["De", "l", "mar", "a", "l", "sol"]
    assert spaces == [False, True, True, False, True, False]
    assert (multiwords, forms) == ({0: 2, 3: 2}, {1: "el", 4: "el"})
    assert words(spanish, "DEL Al") == ["DE", "EL", "Al"]


def test_unseen_tokens_lose_their_clitics_and_other_words_do_not(spanish):
    assert words(spanish, "Cantarlo abuelo pastel") == ["Cantar", "lo", "abuelo", "pastel"]


def test_clitics_on_both_sides(corpus):
    segmenter = Segmenter.fit(
        corpus(
            "waktab=wa+ktab wabayt=wa+bayt waqalamhu=wa+qalam+hu darbhu=darb+hu",
            "shams qamar ktabhu=ktab+hu",
        )
    )
    assert words(segmenter, "washamshu") == ["wa", "shams", "hu"]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_a_token_with_fewer_characters_than_words_stays_whole(spanish, form):
    short, long = (unicodedata.normalize(form, token) for token in ("à", "às"))
    assert words(spanish, f"{short} {long}") == [short, "a", "as"]
    assert spanish(long).pieces == [short, "s"]


def test_a_word_may_hold_a_space_but_no_paragraph_break(spanish):
    assert words(spanish, "Cuesta 40 000 o 30\n000") == ["Cuesta", "40 000", "o", "30 000"]
    assert words(spanish, "10\n\n000") == ["10", "000"]


def test_any_text_is_spelled_out_and_analysed_alike_in_any_normal_form(spanish):
    rng = random.Random(0)
    parts = [
        *"aé한ǻ.,-'1 \n\t\xa0\0\u0301\u0323\u200d\u2000\u037eİ中👍",
        "del",
        "às",
        "lo",
        "www.a",
    ]
    for _ in range(3000):
        text = "".join(rng.choices(parts, k=rng.randrange(12)))
        analyses = []
        for form in (text, *(unicodedata.normalize(name, text) for name in ("NFC", "NFD"))):
            pieces, spaces, _, _ = spanish(form)
            assert "".join(p + " " * s for p, s in zip(pieces, spaces, strict=True)) == form
            assert all(piece.isspace() or piece == piece.strip() != "" for piece in pieces)
            analyses.append([unicodedata.normalize("NFC", word) for word in words(spanish, form)])
        assert analyses[0] == analyses[1] == analyses[2]


def test_the_cache_is_bounded(spanish, monkeypatch):
    monkeypatch.setattr(memo, "MAX_ENTRIES", 10)
    assert words(spanish, " ".join(f"x{i} del" for i in range(50)))[-2:] == ["de", "el"]
    assert len(spanish.splitter.splits) <= 10


def test_dashes_between_spaces_teach_nothing_about_hyphens_in_words(corpus):
    segmenter = Segmenter.fit(
        corpus("Ali - guru - datang|.", "Ia pergi - lalu pulang|.", "Ya - mau|.")
    )
    assert words(segmenter, "anak-anak - semua") == ["anak-anak", "-", "semua"]
