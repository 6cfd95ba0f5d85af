import random
import unicodedata

import pytest

from spacy_lowres.core import memo
from spacy_lowres.core.storage import state_from_bytes, state_to_bytes
from spacy_lowres.segmentation.ignored_characters import as_seen, is_blank
from spacy_lowres.segmentation.segmenter import Segmenter


def words(segmenter, text):
    pieces, _, _, forms, _ = segmenter(text)
    return [form for i, piece in enumerate(pieces) if not (form := forms.get(i, piece)).isspace()]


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
    pieces, spaces, multiwords, forms, _ = spanish("Del mar al sol")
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
        *"aé한ǻ.,-'1 \n\t\xa0\0\u0301\u0323\u200d\u2000\u037eİ中👍\u200b\u200f\xad[]()’",
        "del",
        "às",
        "lo",
        "www.a",
    ]
    for _ in range(3000):
        text = "".join(rng.choices(parts, k=rng.randrange(12)))
        analyses = []
        for form in (text, *(unicodedata.normalize(name, text) for name in ("NFC", "NFD"))):
            pieces, spaces, *_ = spanish(form)
            assert "".join(p + " " * s for p, s in zip(pieces, spaces, strict=True)) == form
            assert all(is_blank(piece) or piece == piece.strip() for piece in pieces)
            analyses.append([unicodedata.normalize("NFC", word) for word in words(spanish, form)])
        assert analyses[0] == analyses[1] == analyses[2]


def test_the_cache_is_bounded(spanish, monkeypatch):
    monkeypatch.setattr(memo, "MAX_ENTRIES", 10)
    assert words(spanish, " ".join(f"x{i} del" for i in range(50)))[-2:] == ["de", "el"]
    assert len(spanish.splitter.options) <= 10


def test_dashes_between_spaces_teach_nothing_about_hyphens_in_words(corpus):
    segmenter = Segmenter.fit(
        corpus("Ali - guru - datang|.", "Ia pergi - lalu pulang|.", "Ya - mau|.")
    )
    assert words(segmenter, "anak-anak - semua") == ["anak-anak", "-", "semua"]


def seen_words(segmenter, text):
    return [as_seen(word).strip() for word in words(segmenter, text)]


def test_invisible_characters_change_no_word_wherever_they_stand(spanish):
    rng = random.Random(0)
    text = "Vengo del mar, (a cantarlo) por 40 000 pesos... ¿Y www.a.es/beberlo? l'eau [kai]kuxi"
    for _ in range(500):
        characters = list(text)
        for _ in range(rng.randint(1, 8)):
            mark = rng.choice("\xad\u200c\u200d\u200e\u200f\u202a\u202c\u2060\u2069\ufeff\ufe0f")
            characters.insert(rng.randint(0, len(characters)), mark)
        assert seen_words(spanish, "".join(characters)) == words(spanish, text)


def test_invisible_characters_among_spaces_go_to_the_form_of_a_word(spanish):
    assert spanish("mar \u200f sol").pieces == ["mar", "\u200f ", "sol"]
    assert words(spanish, "\u200e mar \u200f del \u200f sol") == [
        *("\u200emar\u200f", "de", "el", "\u200fsol")
    ]
    assert words(spanish, " \u200f") == []


def test_a_zero_width_space_parts_words(spanish):
    assert words(spanish, "mar\u200bsol.\u200bYa") == ["mar\u200b", "sol", ".\u200b", "Ya"]


def test_joiners_are_spelling_in_scripts_without_capitals(corpus):
    segmenter = Segmenter.fit(corpus("کتاب\u200c|ها دفتر\u200c|ها می\u200cروم خانه\u200c|ها"))
    assert words(segmenter, "میز\u200cها می\u200cروم") == ["میز\u200c", "ها", "می\u200cروم"]


@pytest.mark.parametrize("in_corpus", "'’ʼ")
def test_any_apostrophe_stands_for_the_one_in_the_corpus(corpus, in_corpus):
    sentences = [
        "l'|eau d'l=de+el mar",
        "l'|ami d'|ici j'|aime l'|or d'|abord",
        "Mary's=Mary+'s John's=John+'s Peter's=Peter+'s cats",
    ]
    segmenter = Segmenter.fit(corpus(*(s.replace("'", in_corpus) for s in sentences)))
    for typed in "'’‘ʼ´`":
        text, expected = "l'orange d'l Susan's", "l' orange de el Susan 's"
        found = words(segmenter, text.replace("'", typed))
        assert found == expected.replace("'", typed).split()


def test_a_corpus_may_keep_look_alikes_apart(corpus):
    segmenter = Segmenter.fit(corpus("'|kʼa taʼ|' ma", "ʼan '|sa|' naʼ"))
    assert words(segmenter, "'ʼotʼ'") == ["'", "ʼotʼ", "'"]


def test_punctuation_stands_for_an_apostrophe_that_the_corpus_has_as_a_letter(corpus):
    segmenter = Segmenter.fit(corpus("kʼa taʼ ma|.", "ʼan naʼ"))
    assert words(segmenter, "ta' ’an po’.") == ["ta'", "’an", "po’", "."]


@pytest.mark.parametrize("hyphen", "-‐‑−")
def test_any_hyphen_stands_for_the_one_in_the_corpus(corpus, hyphen):
    segmenter = Segmenter.fit(corpus("nord|‐|est e‐mail", "sud|‐|ouest franco|‐|belge"))
    expected = ["anglo", hyphen, "saxon", f"e{hyphen}mail"]
    assert words(segmenter, f"anglo{hyphen}saxon e{hyphen}mail") == expected


def test_capitals_change_no_clitic(corpus):
    segmenter = Segmenter.fit(
        corpus("kızdır=kız+dır vardır=var+dır yazdır=yaz+dır", "Kadir Bedir bu at su")
    )
    for case in (str.lower, str.upper, str.capitalize):
        for token in ("kızdır", "taşdır"):
            assert words(segmenter, case(token)) == [case(token)[:3], case(token)[3:]]


@pytest.mark.parametrize(
    "expected",
    [
        "(|https://a.es/cantarlo|)|.",
        "HTTPS://A.ES/CANTARLO|,",
        "es.wikipedia.org/wiki/Río_(cantarlo)|.",
        "https://a.ru/wiki/Москва|!",
        "ana@beberlo.cantarlo|;",
        "https://a.cn/b|书",
    ],
)
def test_an_address_is_one_word(spanish, expected):
    assert words(spanish, expected.replace("|", "")) == expected.split("|")


@pytest.mark.parametrize(
    "expected",
    [
        "ku[xi] ka<r>imi {d}utu ⟦ka⟧ku [ka][ku] a-[na] ⸢a⸣-na",
        "ku[...]xi ku[…] [--]xi [|...|]",
        "(|[kai]kuxi|)|, [|mame kai]kuxi|.",
        "(|mame|) mame|[|1|] (|BI|)|-|nya Bank|(|Bank Baru|) 中|(|文|)|字",
    ],
)
def test_brackets_inside_a_word_are_part_of_it(expected):
    assert words(Segmenter(), expected.replace("|", "")) == expected.replace("|", " ").split()


def test_a_corpus_that_splits_at_one_kind_of_bracket_is_followed(corpus):
    state = Segmenter.fit(corpus("ana|(|s|) ma[ri]", "(|ta|) ko")).state()
    assert words(Segmenter(state), "ko(s) ko[s]") == ["ko", "(", "s", ")", "ko[s]"]


def test_marks_of_intonation_and_tone_are_letters_unless_the_corpus_splits_them_off(corpus):
    assert words(Segmenter(), "Ինչու՞ ո՜վ ma˥˩ ta꞉ka") == ["Ինչու՞", "ո՜վ", "ma˥˩", "ta꞉ka"]
    segmenter = Segmenter.fit(corpus("դու|՞ նա|՞ ինչու|՞ սա|՞", "այո|՞ ոչ"))
    assert words(segmenter, "ես՞") == ["ես", "՞"]


def test_a_word_with_a_space_is_whole_unless_the_corpus_often_splits_it(corpus):
    segmenter = Segmenter.fit(corpus(*["toma ka~fe|."] * 6, "vede ka fe|."))
    assert words(segmenter, "KA FE ka\nfe ka fes") == ["KA FE", "ka fe", "ka", "fes"]
    segmenter = Segmenter.fit(corpus(*["toma ka fe|."] * 6, "vede ka~fe|."))
    assert words(segmenter, "ka fe") == ["ka", "fe"]


def stems(rng, count):
    """Distinct words of three syllables."""
    syllables = [c + v for c in "dgkprstz" for v in "aiu"]
    return rng.sample([a + b + c for a in syllables for b in syllables for c in syllables], count)


def saved(segmenter):
    return Segmenter(state_from_bytes(state_to_bytes(segmenter.state()), "The segmenter"))


def test_a_new_token_may_hold_more_words_than_any_in_the_corpus(corpus):
    rng = random.Random(0)
    *seen, new = stems(rng, 151)
    shapes = ["{}", "we+{}", "we+le+{}", "le+ho+{}", "ho+{}+em", "{}+em"]
    analyses = [rng.choice(shapes).format(stem) for stem in seen]
    segmenter = saved(Segmenter.fit(corpus(*(f"{a.replace('+', '')}={a}" for a in analyses))))
    assert words(segmenter, f"Weleho{new}em {new}") == ["We", "le", "ho", new, "em", new]


@pytest.mark.parametrize(
    ("token", "analysis"),
    [
        ("{}ándolo", "{}ando+lo"),
        ("{}o", "{}_+_fel_+_hoe"),
        ("b{}", "b+h_+{}"),
        ("ll{}", "l+el{}"),
        ("{}hem", "{}hı+em"),
    ],
)
def test_a_new_token_need_not_spell_its_words(corpus, token, analysis):
    *seen, new = stems(random.Random(0), 61)
    joined = [f"{token}={analysis}".format(stem, stem) for stem in seen[:20]]
    segmenter = saved(Segmenter.fit(corpus(*joined, *seen[20:])))
    text = f"{token.format(new)} {new}"
    assert words(segmenter, text) == [*analysis.format(new).split("+"), new]
    assert "".join(segmenter(text).pieces) == text.replace(" ", "")


def test_long_words_that_merge_are_found_at_every_joint(corpus):
    rng = random.Random(0)
    vocabulary = [f"a{stem}la" for stem in stems(rng, 30)]
    pairs = [rng.sample(vocabulary, 2) for _ in range(100)]
    segmenter = Segmenter.fit(corpus(*(f"{a[:-1]}ā{b[1:]}={a}+{b} {a}" for a, b in pairs)))
    expected = vocabulary[:4]
    assert words(segmenter, "+".join(expected).replace("a+a", "ā")) == expected


def test_contractions_alone_split_no_other_token(corpus):
    segmenter = Segmenter.fit(corpus("au=à+le port", "du=de+le pain"))
    assert words(segmenter, "au beau dur du") == ["à", "le", "beau", "dur", "de", "le"]


def test_neighbours_choose_among_a_tokens_analyses_within_a_paragraph(corpus):
    nouns = stems(random.Random(0), 20)
    whole = [f"il mange des {noun}" for noun in nouns[:12]]
    split = [f"le prix des=de+les {noun}" for noun in nouns[12:]]
    segmenter = saved(Segmenter.fit(corpus(*whole, *split)))
    assert words(segmenter, "mange des prix DES noix") == [
        "mange",
        "des",
        "prix",
        "DE",
        "LES",
        "noix",
    ]
    assert words(segmenter, "prix\n\ndes noix") == ["prix", "des", "noix"]


def test_an_unspaced_word_may_be_longer_than_any_in_the_corpus(corpus):
    rng = random.Random(0)
    names = ["".join(rng.choices("甲乙丙", k=rng.randint(2, 8))) for _ in range(60)]
    segmenter = Segmenter.fit(corpus(*(f"我|看|{name}|了" for name in names)))
    name = "".join(rng.choices("甲乙丙", k=40))
    assert words(segmenter, f"我看{name}了") == ["我", "看", name, "了"]


def test_a_model_does_not_record_the_order_of_the_corpus(corpus):
    state = Segmenter.fit(corpus("zeta bukunya=buku+nya alpha", "mu rumahnya=rumah+nya")).state()
    assert list(state["multiwords"]["known"]) == ["alpha", "bukunya", "mu", "rumahnya", "zeta"]


def test_a_model_does_not_record_what_the_corpus_has_once(corpus):
    """The two corpora differ only in the order of two words, which occur nowhere else."""
    common = ["我|喜欢|苹果", "他们|买|书", "老师|看见|我"] * 10
    secrets = "我|甲|乙|丙|丁|戊|己|庚|辛|书", "我|甲|乙|丙|戊|丁|己|庚|辛|书"
    one, other = (Segmenter.fit(corpus(*common, secret)).state()["tokens"] for secret in secrets)
    assert len(one["scorer"]["keys"]) > 100
    assert one["scorer"]["keys"].tolist() == other["scorer"]["keys"].tolist()
