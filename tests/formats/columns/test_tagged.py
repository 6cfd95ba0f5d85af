import pytest

from spacy_lowres import LowresError, read, write


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1/2/NUM //SYM #/SYM 3/4 ya/\n", [["1/2/NUM", "//SYM", "#/SYM", "3/4/", "ya/"]]),
        ("New_York_NNP __SYM a_N_NN ya\n", [["New_York/NNP", "_/SYM", "a/N_NN", "ya/"]]),
        ("a/N\nb/V\nc/N\n\nd/N\ne/V\nf/N\n", [["a/N", "b/V", "c/N"], ["d/N", "e/V", "f/N"]]),
    ],
)
def test_words_and_tags_part_at_the_right_place(saved, tagged, text, expected):
    assert tagged(saved("a.txt", text)) == expected


def test_only_new_tags_change_the_file(saved, filled):
    text = "# a note\r\nIbu_N  tidur_V ._P \r\n\r\nAyah_N pergi{} ._P\r\n\r\n# the end\r\n"
    assert filled(saved("a.txt", text.format(""))).read_bytes() == text.format("_NEW").encode()


def test_two_likely_separators_need_a_choice(saved, tagged):
    source = saved("a.txt", "a/N_NN b/V_VM\n")
    with pytest.raises(LowresError, match="--separator"):
        tagged(source)
    assert tagged(source, separator="/") == [["a/N_NN", "b/V_VM"]]


def test_a_word_with_a_space_is_not_split_in_two(saved, tmp_path):
    with pytest.raises(LowresError, match="cannot hold 'New York'"):
        write(read(saved("a.tsv", "New York\tN\n")), tmp_path / "out.txt", format="tagged")


def test_layers_with_no_place_are_named(sample, tmp_path, caplog):
    write(read(sample / "test.conllu"), tmp_path / "out.txt", format="tagged")
    assert "tagged output: lemmas, features, trees" in caplog.text
