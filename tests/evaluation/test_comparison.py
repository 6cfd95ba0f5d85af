from statistics import fmean

import pytest

from spacy_lowres import LowresError, compare, load_system, read, to_html, to_text

PARSER = "components.ensemble_parser"
MEMBERS = ["nivreeager", "stacklazy", "planar"]


def ensemble(name, members=MEMBERS):
    overrides = {f"{PARSER}.members": members}
    return load_system("green2012", name=name, gold_tags=True, overrides=overrides)


@pytest.fixture(scope="module")
def result(sample):
    systems = [ensemble("svm"), ensemble("twin"), ensemble("alone", MEMBERS[:1])]
    docs = list(read(sample / "train.conllu"))[:30]
    return compare(docs, systems, splits=["50-20-30", "70-0-30"], samples=2)


def test_given_tags_and_absent_labels_are_not_scored(result):
    assert [list(scores) for scores in result.overall.scores.values()] == [["dep_uas"]] * 3
    assert not result.mistakes["svm"].confusions
    wrong = {name for s in result.mistakes["svm"].worst for w in s.words for name in w.wrong}
    assert wrong == {"head"}


def test_systems_get_the_same_samples(result):
    assert result.overall.scores["svm"] == result.overall.scores["twin"]
    twins = result.overall.contrasts[0]
    assert (twins.system, twins.baseline, twins.lead.pairs, twins.lead.p) == ("twin", "svm", 4, 1)


def test_members_do_not_learn_from_the_tuning_part(result):
    def same_as_alone(split):
        member = split.members["svm"].scores[MEMBERS[0]]
        return member.values == pytest.approx(split.scores["alone"]["dep_uas"].values, abs=0.02)

    assert [same_as_alone(split) for split in result.splits] == [False, True]


def test_the_mean_and_the_best_member(result):
    for split in result.splits:
        assert list(split.members) == ["svm", "twin"]
        members, uas = split.members["svm"], split.scores["svm"]["dep_uas"].mean
        means = [members.scores[name].mean for name in MEMBERS]
        assert members.over_mean.mean == pytest.approx(uas - fmean(means))
        assert members.over_best.mean == pytest.approx(uas - max(means))
    best = [value for split in result.splits for value in split.members["svm"].best.values]
    assert result.overall.members["svm"].best.values == best


def test_the_text_and_the_page_show_every_split_and_member(result):
    for shown in (to_text(result), to_html(result)):
        assert all(name in shown for name in ["50-20-30", "70-0-30", *MEMBERS, "alone − svm"])
    # Two ensembles with their mean and best members, and one lone parser, in two splits.
    assert to_html(result).count("<circle") == (3 + 3 + 1) * 2


def test_systems_need_names_of_their_own(tagged):
    with pytest.raises(LowresError, match="a name of its own"):
        compare(tagged, ["fast", "fast"])
