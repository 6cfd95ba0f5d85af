import pytest

from spacy_lowres import LowresError, Units, convert, cross_validate, load_system
from spacy_lowres.documents.copies import copy_groups
from spacy_lowres.evaluation.resampling import Sampler, Split
from spacy_lowres.formats.sentence import Sentence, multiword_row


def groups(*texts):
    return copy_groups([Sentence(text.split("/")) for text in texts]).tolist()


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Ibu/tidur/.", "IBU/tidur."),
        ("ka fe/itu", "ka_fe/itu"),
        ("d'l/caf\u00e9", "d’l/ca\u00adfe\u0301"),
        ("ışık/için", "IŞIK/İÇİN"),
    ],
)
def test_copies_may_be_typed_another_way(one, other):
    assert groups(one, "Ayah/tidur", other) == [0, 1, 0]


def test_a_multiword_token_is_a_copy_of_its_text_and_of_its_words():
    whole = Sentence(["de", "el"], multiwords=[multiword_row("del", 0, 1, space_after=True)])
    assert copy_groups([Sentence(["del"]), Sentence(["de", "el"]), whole]).tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    "extension", ["csv", "tsv", "conllx", "sfm", "flextext", "eaf", "tei", "spacy"]
)
def test_a_converted_copy_is_never_trained_on(sample, tmp_path, extension):
    convert(sample / "test.conllu", copy := tmp_path / f"copy.{extension}")
    sampler = Sampler([sample / "test.conllu", copy], Units(), seed=0)
    half = len(sampler.items) // 2
    numbers = {item: i % half for i, item in enumerate(sampler.items)}
    for train, test in [*sampler.folds(5), sampler.sample(Split(70, 20, 10), 0)[0]]:
        assert len(train) + len(test) == 2 * half
        assert not {numbers[item] for item in train} & {numbers[item] for item in test}


def test_a_copy_does_not_raise_the_score(sample, crf_config, tmp_path):
    convert(sample / "test.conllu", tmp_path / "corpus/sheet.csv")
    system = load_system(config=crf_config)
    alone = cross_validate(tmp_path / "corpus", system, folds=2).scores["pos_acc"].mean
    convert(tmp_path / "corpus/sheet.csv", tmp_path / "corpus/copy.conllu")
    both = cross_validate(tmp_path / "corpus", system, folds=2).scores["pos_acc"].mean
    assert both == pytest.approx(alone, abs=0.03)


def test_a_copy_of_another_kind_is_left_out_while_its_sentence_is_tested(conllu):
    sentences, lines = conllu("s.conllu", "a/X", "b/X"), conllu("l.conllu", "A/X", "c/X")
    sampler = Sampler([sentences, lines], Units({lines: "line"}, test="sentence"), seed=0)
    assert {
        test.sentence.text(): [item.sentence.text() for item in train]
        for train, [test] in sampler.folds(2)
    } == {"a": ["b", "c"], "b": ["a", "A", "c"]}


def test_copies_alone_cannot_be_divided(conllu):
    with pytest.raises(LowresError, match="Copies of a unit count as one"):
        Sampler(conllu("a.conllu", *["a/X"] * 5), Units(), seed=0).folds(2)
