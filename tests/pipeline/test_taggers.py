import pickle

import pytest
import spacy
import torch
from spacy.tokens import Doc

from spacy_lowres import LowresError, evaluate, read, write
from spacy_lowres.documents.corpus import as_examples

COMPOSITE = "bw\tDEM\nkitabny\tN-ACC\naldy\tVt-3\n\n"
COMPOSITE += "kitab\tN\nkeldy\tVi-3\n\natny\tN-ACC\nal\tVt\n\nkel\tVi\n"


def schedule(steps, **settings):
    return {"@misc": "spacy_lowres.Schedule.v1", "min_steps": steps, "max_steps": steps, **settings}


def trained(path, **components):
    nlp = spacy.blank("xx")
    for name, config in components.items():
        nlp.add_pipe(name, config=config)
    nlp.initialize(lambda: as_examples(read(path, nlp.vocab), nlp.vocab))
    return spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())


def saved(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path / name


GRU = {"encoder": {"@architectures": "spacy_lowres.CharWordGRU.v1"}, "schedule": schedule(100)}
PIPELINES = {
    "crf": {"crf_tagger": {}},
    "from scratch": {"fine_tagger": {"schedule": schedule(100, coarse_share=0)}},
    "paper": {"coarse_tagger": GRU, "fine_tagger": GRU},
    "shared": {
        "lowres_encoder": {"schedule": schedule(100)},
        "coarse_tagger": {},
        "fine_tagger": {},
    },
}


@pytest.mark.parametrize("pipeline", PIPELINES)
def test_learns_a_treebanks_tags(sample, pipeline):
    nlp = trained(sample / "train.conllu", **PIPELINES[pipeline])
    assert evaluate(nlp, sample / "train.conllu")["fine_acc"] > 0.85
    assert evaluate(nlp, sample / "test.conllu")["pos_acc"] > 0.7


@pytest.mark.parametrize("pipeline", ["crf", "from scratch"])
def test_one_tag_column_goes_to_tag_with_a_derived_coarse_tag(tmp_path, pipeline):
    nlp = trained(saved(tmp_path, "train.tsv", COMPOSITE), **PIPELINES[pipeline])
    doc = nlp("bw kitabny aldy")
    assert [token.tag_ for token in doc] == ["DEM", "N-ACC", "Vt-3"]
    assert [token._.lowres_coarse for token in doc] == ["DEM", "N", "Vt"]
    assert not doc.has_annotation("POS")


def test_the_encoders_stems_follow_the_taggers_coarse_map(tmp_path):
    table = saved(tmp_path, "map.tsv", "N\tNOUN\nVt\tVERB\nVi\tVERB\n3\tINFL\n")
    tagger = {"coarse_map": str(table), "schedule": schedule(1)}
    nlp = trained(saved(tmp_path, "train.tsv", COMPOSITE), fine_tagger=tagger)
    assert {"NOUN", "VERB"} < set(nlp.get_pipe("fine_tagger").listener.own_encoder.stems.tags)


def test_a_coarse_map_sets_pos_but_no_upos_is_invented_in_files(tmp_path):
    table = saved(tmp_path, "map.tsv", "N\tNOUN\nVt\tVERB\nVi\tVERB\n3\tINFL\n")
    nlp = trained(saved(tmp_path, "train.tsv", COMPOSITE), crf_tagger={"coarse_map": str(table)})
    doc = nlp("bw kitabny aldy")
    assert [(t.pos_, t._.lowres_coarse) for t in doc] == [
        ("", "XXXX"),
        ("NOUN",) * 2,
        ("VERB",) * 2,
    ]
    write([doc], tmp_path / "out.conllu")
    assert "\tkitabny\t_\t_\tN-ACC\t" in (tmp_path / "out.conllu").read_text(encoding="utf-8")


@pytest.mark.parametrize("pipeline", ["crf", "from scratch"])
def test_xpos_and_feats_that_spacy_cannot_hold_are_predicted(tmp_path, pipeline):
    text = "1\tnA\t_\tpn\tPRP\tcat-pn|gen-\t_\t_\t_\t_\n2\tbAXa\t_\tn\tNN\tnum-sg\t_\t_\t_\t_\n\n"
    nlp = trained(saved(tmp_path, "train.conll", text * 4), **PIPELINES[pipeline])
    write([nlp("nA bAXa")], tmp_path / "out.conll")
    assert (tmp_path / "out.conll").read_text(encoding="utf-8") == text


@pytest.mark.parametrize("start_from_coarse", [True, False])
def test_fine_starts_as_a_copy_of_coarse(sample, start_from_coarse):
    frozen = {"schedule": schedule(1, learn_rate=0.0), "start_from_coarse": start_from_coarse}
    nlp = trained(
        sample / "test.conllu", coarse_tagger={"schedule": schedule(5)}, fine_tagger=frozen
    )
    coarse, fine = (next(pipe.listener.own_encoder.parameters()) for _, pipe in nlp.pipeline)
    assert torch.equal(coarse, fine) == start_from_coarse


def test_a_given_tag_is_kept_and_constrains_the_features(nlp):
    words = ["Ibu", "membeli", "ikan"]
    assert nlp(Doc(nlp.vocab, words=words))[1].morph.get("Voice") == ["Act"]
    doc = nlp(Doc(nlp.vocab, words=words, pos=["", "NOUN", ""]))
    assert (doc[1].pos_, doc[1].morph.get("Voice"), doc[2].pos_) == ("NOUN", [], "NOUN")


def test_a_correction_outlives_the_next_run_and_a_prediction_does_not(nlp):
    doc = nlp("Ibu membeli ikan")
    doc[1].pos_ = "NOUN"
    doc = nlp(doc)
    assert (doc[1].pos_, doc[1].morph.get("Voice")) == ("NOUN", [])


def test_overwrite_replaces_given_tags(model_folder):
    nlp = spacy.load(model_folder, config={"components.fine_tagger.overwrite": True})
    assert nlp(Doc(nlp.vocab, words=["Ibu", "membeli"], pos=["X", "X"]))[1].pos_ == "VERB"


@pytest.mark.parametrize("weight", [-0.1, 1.1])
def test_a_crf_weight_that_is_no_share_is_refused(weight):
    with pytest.raises(LowresError, match="crf_weight"):
        spacy.blank("xx").add_pipe("fine_tagger", config={"crf_weight": weight})


ORDERS = {
    "crf first": ["crf_tagger", "fine_tagger"],
    "crf last": ["fine_tagger", "crf_tagger"],
    "coarse last": ["fine_tagger", "coarse_tagger"],
}


def chain(sample, names, **crf):
    settings = {"crf_tagger": {"coarse_crf": None, "crf": {"@misc": "spacy_lowres.CRF.v1"}, **crf}}
    taggers = {name: settings.get(name, {}) for name in names}
    return trained(sample / "test.conllu", lowres_encoder={"schedule": schedule(40)}, **taggers)


def tags_of(nlp, sample, **settings):
    docs = nlp.pipe((doc.text for doc in read(sample / "train.conllu")), **settings)
    return [(token.pos_, str(token.morph)) for doc in docs for token in doc]


@pytest.mark.parametrize("main_tags_only", [True, False])
@pytest.mark.parametrize("order", ORDERS)
def test_each_tagger_builds_on_those_before_it(sample, order, main_tags_only):
    nlp = chain(sample, ORDERS[order], main_tags_only=main_tags_only)
    both = tags_of(nlp, sample)
    for name in ORDERS[order]:
        assert tags_of(nlp, sample, disable=[name]) != both
    # The features follow a changed UPOS.
    assert {"|".join(filter(None, tag)) for tag in both} <= set(nlp.pipe_labels["fine_tagger"])
    assert tags_of(nlp, sample, component_cfg={ORDERS[order][0]: {"batch_size": 3}}) == both
    once = nlp("Petani itu menjual berasnya di pasar.")
    probs = [token._.lowres_tag_prob for token in once]
    assert [token._.lowres_tag_prob for token in nlp(once)] == pytest.approx(probs)


def test_a_tagger_of_no_weight_leaves_the_next_as_it_is_alone(sample):
    nlp = chain(sample, ORDERS["crf first"], weight=0.0)
    assert tags_of(nlp, sample) == tags_of(nlp, sample, disable=["crf_tagger"])


@pytest.mark.parametrize("name", ["coarse_tagger", "crf_tagger", "fine_tagger"])
def test_the_default_runs_without_any_one_tagger(model_folder, name):
    doc = spacy.load(model_folder, exclude=[name])("Ibu membeli ikan.")
    assert [token.pos_ for token in doc[1:]] == ["VERB", "NOUN", "PUNCT"]


def test_a_doc_that_lost_its_note_is_tagged_alike_in_any_batch(nlp):
    def probabilities(others):
        with nlp.select_pipes(enable=["lowres_encoder", "coarse_tagger", "crf_tagger"]):
            docs = [nlp("Ibu membeli ikan.").copy(), *nlp.pipe(others)]
        return [t._.lowres_tag_prob for t in next(nlp.get_pipe("fine_tagger").pipe(docs))]

    assert probabilities(["Ayah tidur."]) == pytest.approx(probabilities([]), abs=1e-4)


def test_a_second_run_gives_the_same_probabilities(nlp, sample):
    docs = list(nlp.pipe(doc.text for doc in read(sample / "test.conllu")))
    first = [token._.lowres_tag_prob for doc in docs for token in doc]
    assert [t._.lowres_tag_prob for doc in nlp.pipe(docs) for t in doc] == pytest.approx(first)


def test_reordered_taggers_still_give_whole_tags(nlp, sample):
    reordered = spacy.blank("xx")
    for name in ("lowres_encoder", "fine_tagger", "crf_tagger", "coarse_tagger"):
        reordered.add_pipe(name, source=pickle.loads(pickle.dumps(nlp)))
    tags = {"|".join(filter(None, tag)) for tag in tags_of(reordered, sample)}
    assert tags <= set(nlp.pipe_labels["fine_tagger"])


def test_a_run_of_some_taggers_does_not_affect_the_next(nlp):
    text = "Petani itu menjual berasnya di pasar."
    doc = nlp(nlp(text, disable=["coarse_tagger", "crf_tagger"]))
    assert [t._.lowres_tag_prob for t in doc] == [t._.lowres_tag_prob for t in nlp(text)]
