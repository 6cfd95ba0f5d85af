import pytest

from spacy_lowres.tagging.lemmas import Lemmatizer


def trained(text):
    rows = [entry.split("/") for entry in text.split()]
    words = [(form, tag, "", False) for form, tag, _ in rows]
    return Lemmatizer.fit(words, [lemma for *_, lemma in rows], seed=0)


def lemmas(lemmatizer, text):
    return lemmatizer((*entry.split("/"), "", False) for entry in text.split())[0].tolist()


def test_unseen_forms_get_the_edits_of_their_tag():
    stems = ["cant", "mir", "lav", "tom", "bail", "salt", "llam", "pint"]
    nouns = ["ramo", "gato", "libro", "tramo", "perro", "vaso"]
    lemmatizer = trained(
        " ".join(f"{stem}{ending}/V/{stem}ar" for stem in stems for ending in ("amos", "an", "ó"))
        + "".join(f" {noun}s/N/{noun} {noun}/N/{noun}" for noun in nouns)
    )
    assert lemmas(lemmatizer, "nadamos/V gramos/N Viajó/V") == ["nadar", "gramo", "Viajar"]


def test_prefixes_and_suffixes_combine_in_new_ways():
    lemmatizer = trained(
        "menulis/V/tulis menari/V/tari menolak/V/tolak menarik/V/tarik dibaca/V/baca "
        "dibelikan/V/beli dibawakan/V/bawa lakukan/V/laku dijual/V/jual tutup/V/tutup"
    )
    assert lemmas(lemmatizer, "menutupkan/V dipakai/V") == ["tutup", "pakai"]


def test_an_unseen_chain_of_suffixes_leads_to_a_known_lemma():
    stems = ["ev", "göz", "defter", "kalem", "şehir", "gemi"]
    endings = ["", "ler", "de", "lerin", "den"]
    lemmatizer = trained(" ".join(f"{s}{ending}/N/{s}" for s in stems for ending in endings))
    assert lemmas(lemmatizer, "defterlerimiz/N") == ["defter"]


def test_known_forms_go_by_tag_and_case_by_habit():
    lemmatizer = trained(
        "saw/V/see saw/N/saw saw/N/saw went/V/go Rome/P/Rome Oslo/P/Oslo "
        "Dogs/N/dog Cats/N/cat cows/N/cow hens/N/hen ducks/N/duck goats/N/goat"
    )
    text = "saw/V saw/N saw/ Went/V Birds/N Lima/P"
    assert lemmas(lemmatizer, text) == ["see", "saw", "saw", "go", "bird", "Lima"]


@pytest.mark.parametrize("corpus", ["a/X/a", "went/V/go", "dogs/N/dog cat/N/"])
def test_any_corpus_gives_any_word_a_lemma(corpus):
    forms = ["s", "İ", "ß", "中", "\0", "_", "x" * 10_000]
    found, probabilities, _ = trained(corpus)((form, "", "", False) for form in forms)
    assert [len(lemma) for lemma in found] == [len(form) for form in forms]
    assert ((probabilities > 0) & (probabilities <= 1)).all()
