import pickle

import numpy as np
import pytest

from spacy_lowres import read
from spacy_lowres.tagging import lemma_ranker
from spacy_lowres.tagging.lemma_edits import MAX_CANDIDATES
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


def test_new_chains_of_suffixes_come_off_new_stems():
    stems = ["ev", "göz", "kalem", "şehir", "gemi", "çiçek", "süt", "iş", "köy", "ip", "yüz"]
    endings = ["", "ler", "de", "den", "lerin", "imiz", "imizde", "lerim"]
    lemmatizer = trained(" ".join(f"{s}{ending}/N/{s}" for s in stems for ending in endings))
    assert lemmas(lemmatizer, "bebeklerimizden/N") == ["bebek"]


def test_one_edit_removes_any_copy():
    nouns = ["buku", "anak", "rumah", "kota", "jalan", "pohon"]
    lemmatizer = trained(
        " ".join(f"{n}-{n}/N/{n} {n}/N/{n} {n}-{n}nya/N/{n} anti-{n}/N/anti-{n}" for n in nouns)
    )
    text = "teman-teman/N perpustakaanku-perpustakaankunya/N anti-korupsi/N"
    assert lemmas(lemmatizer, text) == ["teman", "perpustakaanku", "anti-korupsi"]


def test_a_copy_stays_if_the_corpus_keeps_copies():
    nouns = ["buku", "anak", "rumah", "kota", "jalan", "pohon"]
    lemmatizer = trained(" ".join(f"{n}-{n}/N/{n}-{n} si{n}-{n}nya/N/{n}-{n}" for n in nouns))
    assert lemmas(lemmatizer, "teman-teman/N siteman-temannya/N") == ["teman-teman"] * 2


def test_an_unsure_edit_must_lead_to_a_known_lemma(monkeypatch):
    """The ending `u` becomes `a`, `e` or `o` equally often, and nothing tells which."""
    stems = [first + vowel + "rt" for first in "bdfgklm" for vowel in "aei"]
    known = [stem + "aeo"[(i + i // 3) % 3] for i, stem in enumerate(stems)]
    corpus = " ".join(f"{lemma[:-1]}u/N/{lemma}" for lemma in known)
    corpus += "".join(f" {lemma[:-1]}i/N/{lemma}" for lemma in known[:9])
    corpus += " zirto/N/zirto"
    assert lemmas(trained(corpus), "purtu/N zirtu/N") == ["purtu", "zirto"]
    monkeypatch.setattr(lemma_ranker, "_MIN_PROBS", (0, 0))
    assert lemmas(trained(corpus), "purtu/N")[0] in ("purta", "purte", "purto")


def test_the_form_is_a_candidate_however_many_edits_there_are():
    backs = [chr(0x4E00 + i) for i in range(MAX_CANDIDATES + 10)]
    lemmatizer = trained(" ".join(f"{back}tu/N/{back}t{back}" for back in backs))
    assert lemmas(lemmatizer, "atu/N") == ["atu"]


def test_an_unsure_capital_gives_way_to_a_known_lemma():
    plurals = " ".join(f"{noun}s/N/{noun}" for noun in ["cow", "hen", "duck", "goat", "pig"])
    firm = f"{plurals} bird/N/bird Dogs/N/Dog Cats/N/Cat"
    assert lemmas(trained(firm), "Birds/N") == ["Bird"]
    assert lemmas(trained(f"{firm} Rats/N/rat"), "Birds/N Bats/N") == ["bird", "Bat"]


def test_results_do_not_depend_on_the_batch_or_on_pickling(sample):
    def words_of(name):
        tokens = [token for doc in read(sample / name) for token in doc]
        return [(t.text, t.pos_, str(t.morph), False) for t in tokens], [t.lemma_ for t in tokens]

    lemmatizer = Lemmatizer.fit(*words_of("train.conllu"), seed=0)
    copy, (words, _) = pickle.loads(pickle.dumps(lemmatizer)), words_of("test.conllu")
    together, apart = lemmatizer(words), [copy([word]) for word in reversed(words)][::-1]
    assert not together.are_known.all()
    for column, parts in zip(together, zip(*apart, strict=True), strict=True):
        assert column.tolist() == np.concatenate(parts).tolist()


@pytest.mark.parametrize("corpus", ["a/X/a", "went/V/go", "dogs/N/dog cat/N/", "x/X/y"])
def test_any_corpus_gives_any_word_a_lemma(corpus):
    forms = ["s", "İ", "ß", "中", "\0", "_", "x" * 10_000]
    found, probabilities, _ = trained(corpus)((form, "", "", False) for form in forms)
    assert [len(lemma) for lemma in found] == [len(form) for form in forms]
    assert ((probabilities > 0) & (probabilities <= 1)).all()


def test_an_address_is_its_own_lemma_and_no_lemma_ends_in_a_joining_mark():
    stems = ["ev", "okul", "kitap", "yol", "su", "dil", "kol", "dal"]
    lemmatizer = trained(" ".join(f"{stem}/N/{stem} {stem}da/N/{stem}" for stem in stems))
    assert lemmas(lemmatizer, "www.kolda.com/N ankara'da/N") == ["www.kolda.com", "ankara"]
    assert lemmatizer([("https://a.org/kolda", "N", "", False)])[0] == ["https://a.org/kolda"]
