import pickle

import pytest
import spacy
from spacy.tokens import Doc
from typer.testing import CliRunner

from spacy_lowres import CorpusError, read
from spacy_lowres.cli import app
from spacy_lowres.documents.corpus import as_examples
from spacy_lowres.tagging.features import FeatureSet


class WordOnly(FeatureSet):
    def describe(self, form, offset):
        return ["bias", form]


spacy.registry.misc.register("tests.WordOnly.v1", func=WordOnly)
# It gets its training words right and cannot see suffixes, so only jackknifing shows its errors.
BLIND = {"crf": {"@misc": "spacy_lowres.CRF.v1", "features": {"@misc": "tests.WordOnly.v1"}}}
STEPS = {"@misc": "spacy_lowres.Schedule.v1", "min_steps": 30, "max_steps": 30}


def initialized(path, nlp=None, **components):
    nlp = nlp or spacy.blank("xx")
    for name, config in components.items():
        nlp.add_pipe(name, config=config)
    nlp.initialize(lambda: as_examples(read(path, nlp.vocab), nlp.vocab))
    return nlp


def tags(doc):
    return [token.tag_ for token in doc]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("rules") / "train.tsv"
    rows = [f"{i}w{i}ed\tV-PST" if i % 4 == 0 else f"{i}w{i}\tN" for i in range(60)]
    path.write_text("".join(f"so\tADV\n{row}\n\n" for row in rows), encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def corrected(corpus):
    return initialized(corpus, crf_tagger=BLIND | {"coarse_crf": None}, tbl_corrector={})


@pytest.fixture
def rules_file(corrected, tmp_path):
    corrected.to_disk(tmp_path / "model")
    return tmp_path / "model" / "tbl_corrector" / "rules.txt"


def test_learns_from_errors_that_only_jackknifing_shows(corrected, rules_file):
    with corrected.select_pipes(disable="tbl_corrector"):
        before = corrected("so jumped")
    doc = corrected("so jumped")
    assert (tags(before), tags(doc)) == (["ADV", "N"], ["ADV", "V-PST"])
    assert doc[1]._.lowres_coarse == "V"
    assert [t._.lowres_tag_prob for t in doc] == [before[0]._.lowres_tag_prob, 16 / 17]
    assert "N -> V-PST if suffix=ed  # fixed 15, broke 0\n" in rules_file.read_text("utf-8")


def test_same_after_bytes_pickle_and_processes_with_spaces_and_empty_docs(corrected):
    texts = ["so \n jumped", "", " "]
    rebuilt = spacy.util.load_model_from_config(corrected.config).from_bytes(corrected.to_bytes())
    copies = rebuilt, pickle.loads(pickle.dumps(corrected))
    for docs in (*(map(copy, texts) for copy in copies), corrected.pipe(texts, n_process=2)):
        assert list(map(tags, docs)) == [["ADV", "_SP", "V-PST"], [], ["_SP"]]


def test_a_given_tag_changes_only_with_overwrite(rules_file):
    for overwrite, expected in ((False, "N"), (True, "V-PST")):
        config = {"components.tbl_corrector.overwrite": overwrite}
        nlp = spacy.load(rules_file.parent.parent, config=config)
        assert tags(nlp(Doc(nlp.vocab, words=["jumped"], tags=["N"]))) == [expected]


def test_edits_take_effect_and_are_saved_again(rules_file, tmp_path):
    text = "# Mine.\nN -> ADV if word[-1]=so and suffix=ly\n"
    rules_file.write_text(text, encoding="utf-8-sig", newline="\r\n")
    nlp = spacy.load(rules_file.parent.parent)
    assert tags(pickle.loads(pickle.dumps(nlp))("so oddly so jumped")) == ["ADV"] * 3 + ["N"]
    nlp.to_disk(tmp_path / "again")
    assert (tmp_path / "again" / "tbl_corrector" / "rules.txt").read_text("utf-8") == text


def test_a_bad_edit_is_named(rules_file):
    rules_file.write_text("\nN -> VERB\n", encoding="utf-8")
    with pytest.raises(CorpusError, match=r"rules.txt, line 2: The model has no tag 'VERB'"):
        spacy.load(rules_file.parent.parent)


def test_training_again_does_not_replace_edited_rules(rules_file, corpus):
    command = ["train", str(corpus), "-o", str(rules_file.parent.parent), "--preset", "avinesh2007"]
    assert CliRunner().invoke(app, command).exit_code == 0
    rules_file.write_text("N -> ADV\n", encoding="utf-8")
    assert "has been edited" in CliRunner().invoke(app, command).output
    assert rules_file.read_text("utf-8") == "N -> ADV\n"


def test_a_rule_sets_upos_and_features_but_respects_either_if_given(sample):
    quick = {"crf": {"@misc": "spacy_lowres.CRF.v1", "iterations": 10}, "coarse_crf": None}
    nlp = initialized(sample / "test.conllu", crf_tagger=quick, tbl_corrector={})
    corrector = nlp.get_pipe("tbl_corrector")
    active = next(label for label in corrector.tagset.labels if "Voice=Act" in label)
    corrector.set_rules("\n".join(f"{old} -> {active}" for old in corrector.tagset.labels))
    doc = nlp(Doc(nlp.vocab, words=["ikan", "ikan"], pos=["", "NOUN"]))
    assert [(t.pos_, t.morph.get("Voice")) for t in doc] == [("VERB", ["Act"]), ("NOUN", [])]


@pytest.mark.parametrize("shared", [True, False])
def test_after_a_network_it_learns_from_the_held_out_fifth(corpus, shared, caplog):
    # The blind CRF has the last word, which leaves many errors to count.
    blind = BLIND | {"crf_weight": 1.0}
    idle = {"schedule": STEPS | {"min_steps": 5, "max_steps": 5, "learn_rate": 0.0}}
    taggers = (
        {"lowres_encoder": idle, "fine_tagger": blind} if shared else {"fine_tagger": idle | blind}
    )
    nlp = initialized(corpus, **taggers, tbl_corrector={"min_gain": 1})
    lines = nlp.get_pipe("tbl_corrector").state()["rules"].split("# fixed ")[1:]
    gains = [int(line.split(",")[0]) - int(line.split()[2]) for line in lines]
    assert 0 < sum(gains) <= 120 // 5
    assert "CRF instead" not in caplog.text


def test_after_a_foreign_tagger_it_learns_that_ones_errors(corpus, caplog):
    nlp = spacy.blank("xx")
    ruler = nlp.add_pipe("attribute_ruler")
    ruler.add([[{}]], {"TAG": "N"})
    ruler.add([[{"ORTH": "so"}]], {"TAG": "V-PST"})
    corrector = nlp.add_pipe("tbl_corrector", config={"overwrite": True})
    corrector.initialize(lambda: as_examples(read(corpus, nlp.vocab), nlp.vocab), nlp=nlp)
    assert tags(nlp("so jumped")) == ["ADV", "V-PST"]
    assert not caplog.text


def test_after_an_untrained_stock_tagger_it_says_what_it_does(corpus, caplog):
    initialized(corpus, tagger={}, tbl_corrector={})
    assert "overwrite = true" in caplog.text
    assert "CRF instead" in caplog.text


def test_a_change_to_another_wrong_tag_lowers_a_rules_probability(tmp_path):
    tags = ["VERB", "VERB", "ADJ", *["NOUN"] * 7]
    words = (f"{i}w{i}{'ed' * (tag != 'NOUN')}\t{tag}" for i, tag in enumerate(tags * 10))
    (tmp_path / "train.tsv").write_text("".join(f"so\tADV\n{w}\n\n" for w in words), "utf-8")
    tagger = BLIND | {"coarse_crf": None}
    nlp = initialized(tmp_path / "train.tsv", crf_tagger=tagger, tbl_corrector={})
    token = nlp("so jumped")[1]
    assert (token.pos_, token.tag_) == ("VERB", "VERB")
    assert token._.lowres_tag_prob == 21 / 32
