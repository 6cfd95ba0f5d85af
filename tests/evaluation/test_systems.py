import pytest

from spacy_lowres import LowresError, load_system, read
from spacy_lowres.core.presets import preset_names
from spacy_lowres.pipeline.tokenizer import Tokenizer


@pytest.mark.parametrize("preset", preset_names())
def test_no_preset_trains_its_senter(preset):
    assert "lowres_senter" not in load_system(preset).overrides["nlp.pipeline"]


def test_raw_text_is_split_as_train_would_split_it(sample):
    overrides = load_system("fast", overrides={"extras.raw": str(sample)}).overrides
    assert "lowres_senter" in overrides["nlp.pipeline"]
    assert "nlp.tokenizer" not in overrides


def test_gold_tags_leave_only_the_parser_to_train(sample):
    docs = list(read(sample / "test.conllu"))[:5]
    nlp = load_system("green2012", gold_tags=True).tuning_on(0.4).train(docs, seed=0)
    assert nlp.pipe_names == ["ensemble_parser"]
    assert nlp.get_pipe("ensemble_parser").ensemble.tuning_share == 0.4
    assert not isinstance(nlp.tokenizer, Tokenizer)


def test_a_coarse_map_reaches_the_tagger(crf_config, tagged, tmp_path):
    (tmp_path / "map.tsv").write_text("D\tDET\nN\tNOUN\nV\tVERB\n", encoding="utf-8")
    system = load_system(config=crf_config, coarse_map=tmp_path / "map.tsv")
    assert system.train(list(read(tagged)), seed=0)("the")[0].pos_ == "DET"


def test_mistakes_are_refused(crf_config, tagged):
    for arguments, message in [
        ({"preset": "best"}, "accurate"),
        ({"preset": "fast", "config": crf_config}, "not both"),
        ({"config": "none.cfg"}, "does not exist"),
        ({"config": tagged}, "not valid"),
        ({"config": crf_config, "coarse_map": "none.tsv"}, "does not exist"),
        ({"config": crf_config, "gold_tags": True}, "nothing left to predict"),
    ]:
        with pytest.raises(LowresError, match=message):
            load_system(**arguments)


def test_a_changed_raw_text_makes_another_system(tmp_path):
    digests = set()
    for text in ("Ibu tidur.", "Ayah tidur."):
        (tmp_path / "raw.txt").write_text(text, encoding="utf-8")
        digests.add(load_system("fast", overrides={"extras.raw": [str(tmp_path)]}).files_digest)
    assert len(digests) == 2
