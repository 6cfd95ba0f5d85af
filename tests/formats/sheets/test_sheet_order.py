"""Sheets that were sorted, or pasted together."""

import random

import pytest

from spacy_lowres import CorpusError, LowresError, read, write
from spacy_lowres.formats.registry import read_sentences, write_sentences

TAGS = ["N", "V", "ADJ", "P", "NUM", "DET"]


def random_rows(rng, n_sentences, shortest=1):
    words = ["".join(rng.choices("abcdeiklmnou", k=4)) for _ in range(40)]
    rows = [
        {
            "sentence": number,
            "id": place,
            "word": rng.choice(words),
            "tag": rng.choice(TAGS),
            "note": rng.choice(["", "", "", "check"]),
        }
        for number in range(1, n_sentences + 1)
        for place in range(1, rng.randint(shortest, 9) + 1)
    ]
    return [row | {"no": number} for number, row in enumerate(rows, 1)]


@pytest.fixture
def reading(saved):
    def read_rows(header, rows):
        lines = [",".join(str(row[name]) for name in header.split(",")) for row in rows]
        path = saved("a.csv", "\n".join([header, *lines]))
        return [(each.forms, each.tags) for each in read_sentences(path, {})]

    return read_rows


def test_a_sorted_sheet_is_read_by_its_ids_and_goes_back_as_it_was(cases, saved, tagged, filled):
    text = (cases / "meaning/sorted.csv").read_text("utf-8")
    expected = [["Ibu/N", "makan/V", "nasi/N"], ["Ayah/N", "ke/V", "pasar/N"]]
    assert tagged(cases / "meaning/sorted.csv") == expected
    output = filled(saved("a.csv", text.replace("ke,V", "ke,")), "V")
    assert output.read_text("utf-8") == text


def test_sentences_chosen_from_a_sorted_sheet_are_whole(cases, tmp_path):
    write(list(read(cases / "meaning/sorted.csv"))[1:], tmp_path / "a.csv")
    lines = (tmp_path / "a.csv").read_text("utf-8").split()
    assert lines[1:] == ["2,1,Ayah,N", "2,2,ke,V", "2,3,pasar,N"]


@pytest.mark.parametrize("dropped", [0, 1])
def test_a_sorted_sheet_without_one_of_its_numbers_is_refused(cases, saved, tagged, dropped):
    rows = [line.split(",") for line in (cases / "meaning/sorted.csv").read_text("utf-8").split()]
    text = "\n".join(",".join(row[:dropped] + row[dropped + 1 :]) for row in rows)
    with pytest.raises(LowresError, match="sorted"):
        tagged(saved("a.csv", text))


@pytest.mark.parametrize("numbers", ["id", "no"])
def test_numbers_undo_any_sorting(reading, numbers):
    rng, header = random.Random(0), f"sentence,{numbers},word,tag,note"
    for _ in range(20):
        rows = random_rows(rng, rng.randint(3, 15))
        expected = reading(header, rows)
        for keys in (["word"], ["tag"], ["note"], ["id"], ["sentence", "word"]):
            ordered = sorted(rows, key=lambda row: [row[key] for key in keys])
            assert reading(header, ordered) == expected
        assert sorted(reading(header, rows[::-1])) == sorted(expected)


@pytest.mark.parametrize(
    "header", ["sentence,word,tag,note", "id,word,tag", "no,word,tag", "word,tag"]
)
@pytest.mark.parametrize("reverse", [False, True])
def test_sorting_that_cannot_be_undone_is_refused(reading, header, reverse):
    rng = random.Random(1)
    keys = [[key] for key in header.split(",") if key not in ("sentence", "no")]
    for _ in range(10):
        rows = random_rows(rng, rng.randint(12, 30), shortest=2)
        for names in keys + [["sentence", "word"]] * ("sentence" in header):
            ordered = sorted(rows, key=lambda row: [row[name] for name in names], reverse=reverse)
            with pytest.raises(LowresError, match="sorted"):
                reading(header, ordered)


@pytest.mark.parametrize(
    "header", ["sentence,word,tag", "sentence,id,word,tag", "sentence,no,word,tag", "id,word,tag"]
)
@pytest.mark.parametrize("repeats_header", [False, True])
def test_pasted_sheets_read_as_they_did_apart(reading, header, repeats_header):
    rng = random.Random(2)
    between = [{name: name for name in header.split(",")}] * repeats_header
    for _ in range(40):
        first, second = (random_rows(rng, rng.randint(2, 6)) for _ in range(2))
        apart = reading(header, first) + reading(header, second)
        assert reading(header, first + between + second) == apart


def test_pasted_sheets_of_one_sentence_stay_apart_when_annotated(saved, tagged, filled):
    for text in ("sent,id,word\n1,1,a\n1,2,b\n1,1,c\n", "sent,word\n1,a\n1,b\nSent,Word\n1,c\n"):
        output = filled(saved("a.csv", text))
        assert tagged(output) == [["a/NEW", "b/NEW"], ["c/NEW"]]
        assert output.read_text("utf-8").startswith(text.split()[0] + ",tag\n")


def test_pasted_sheets_that_were_then_sorted_are_refused(reading):
    rng = random.Random(3)
    rows = random_rows(rng, 6, shortest=3) + random_rows(rng, 6, shortest=3)
    for keys in (["word"], ["sentence", "id"]):
        with pytest.raises(LowresError, match="sorted"):
            reading(
                "sentence,id,word,tag", sorted(rows, key=lambda row: [row[key] for key in keys])
            )


def test_a_pasted_sheet_with_other_columns_is_refused(saved, tagged):
    with pytest.raises(CorpusError, match="line 3: this header differs"):
        tagged(saved("a.csv", "word,tag\nIbu,N\ntag,word\nN,Ayah\n"))


def test_a_slip_in_one_word_number_changes_nothing(reading):
    rng, header = random.Random(4), "sentence,id,word,tag"
    for _ in range(60):
        rows = random_rows(rng, 4, shortest=4)
        expected = reading(header, rows)
        rng.choice([row for row in rows if row["id"] < 4])["id"] = rng.choice(["", "x", 1, 2, 30])
        assert reading(header, rows) == expected


def test_a_word_list_is_read_once_its_columns_are_named(saved, tagged):
    path = saved("a.csv", "word,tag\n" + "".join(f"{a}a,\n" for a in "abcdefghijklmnop"))
    with pytest.raises(LowresError, match=r"word list.*--columns"):
        tagged(path)
    assert len(tagged(path, columns="word=A")[0]) == 16


@pytest.mark.parametrize(
    "text", ["id,word\n1.0,a\n2.0,b\n1.0,c\n2.0,d\n", "sent,word\n\uff11,a\n1,b\n2,c\n2,d\n"]
)
def test_a_number_may_be_spelled_in_other_ways(saved, tagged, text):
    assert tagged(saved("a.csv", text)) == [["a/", "b/"], ["c/", "d/"]]


def test_ids_that_may_be_sorted_or_pasted_are_named(saved, tagged, caplog):
    rows = "1,b,x\n1,a,x\n2,d,x\n2,c,x\n1,a,y\n1,e,y\n2,b,y\n2,a,y\n"
    assert len(tagged(saved("a.csv", "sent,word,speaker\n" + rows))) == 4
    assert "sorted by column speaker" in caplog.text


def test_words_are_renumbered_for_new_heads(saved, tmp_path):
    [sentence] = read_sentences(
        saved("a.csv", "sent,id,word\n1,1,a\n1,2,b\n1,,c\n1,3,d\n1,4,e\n1,7,f\n"), {}
    )
    sentence.heads = [0, 1, 2, 3, 4, 5]
    write_sentences([sentence], tmp_path / "b.csv", "csv")
    assert [each.heads for each in read_sentences(tmp_path / "b.csv", {})] == [sentence.heads]


@pytest.mark.parametrize(
    ("rows", "column"),
    [
        ("word,tag ayah,N buku,N itu,DET membaca,V", "word"),
        ("word,tag membaca,V itu,DET Buku,N ayah,N", "word"),
        ("word,tag itu,DET ayah,N buku,N membaca,V", "tag"),
        ("word,tag .,PUNCT ibu,N tidur,V", "word"),
        ("word,tag «,P aq,N 'el,V ix,N", "word"),
        ("word,lemma ia,_ ada,ada saya,aku dibaca,baca pergi,pergi", "lemma"),
        ("sentence,word 1,ibu 1,makan 1,nasi 2,ayah 2,ke 2,pasar", "word"),
        ("sentence,word,tag ,itu,DET 1,ibu,N 2,ayah,N ,tidur,V ,pergi,V", "tag"),
        ("sentence,word 1,ibu 2,ayah ,makan ,nasi ,ke ,pasar", "sentence"),
        ("id,word,tag 1,ibu,N 2,ayah,N 1,.,PUNCT 2,.,PUNCT 1,tidur,V 2,pergi,V", "tag"),
        ("id,word 1,ibu 1,saya 1,ayah 2,makan 2,mau 2,ke 3,nasi 3,air 3,pasar", "id"),
        ("word,tag ya, ada, , a, b, c, d, e, f, g, h, , ia, di,", "word"),
        ("word,tag ibu,N makan,V nasi,N", None),
        ("word,tag ibu,N tidur,V , ayah,N pergi,V", None),
        ("word,lemma ia,ia pergi,_ ke,ke sana,_ lagi,lagi mau,mau", None),
        ("sent,word,chunk 1,si,B-NP 1,ia,I-NP 1,ke,I-VP 2,ya,B-NP 2,di,B-VP 2,ke,I-VP", None),
        ("no,word 1,ayah 2,buku 3,itu 4,membaca", None),
        ("sentence,id,word 1,1,ayah 1,2,buku 1,3,itu 1,4,membaca", None),
        ("sentence,word,tag 1,the,D 1,dog,N 1,ran,V 2,a,D 2,cat,N 2,ate,V", None),
        ("sentence,word 1,ibu 1,saya 1,ayah 2,makan 2,mau 2,ke 3,nasi 3,air 3,pasar", None),
        ("id,word 1,ibu 1,ada 1,. 2,saya 2,mau 2,. 3,ayah 3,pergi 3,.", None),
    ],
)
def test_weak_signs_of_sorting_are_named(saved, tagged, caplog, rows, column):
    assert tagged(saved("a.csv", rows.replace(" ", "\n")))
    causes = [message.split(": ")[1].split(",")[0] for message in caplog.messages]
    assert causes == [f"the rows may have been sorted by column {column}"] * bool(column)


def test_two_sentences_sorted_by_their_word_numbers_are_refused(saved, tagged):
    with pytest.raises(LowresError, match="word numbers in column A seem to have been sorted"):
        tagged(saved("a.csv", "id,word\n1,ibu\n1,ayah\n2,mau\n2,ke\n3,tidur\n4,di\n5,sini\n"))
