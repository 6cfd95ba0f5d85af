"""A model that learns from a teacher's annotation of raw text."""

import numpy as np
import pytest
import spacy
from spacy.cli.train import train as spacy_train

import spacy_lowres
from spacy_lowres import LowresError, evaluate, read
from spacy_lowres.neural import training_loop
from spacy_lowres.neural.trainer import Trainer
from spacy_lowres.pipeline import teacher

SCHEDULE = "components.lowres_encoder.schedule"
INSTANT = {f"{SCHEDULE}.min_steps": 6, f"{SCHEDULE}.max_steps": 6}


@pytest.fixture(scope="module")
def raw(sample, tmp_path_factory):
    path = tmp_path_factory.mktemp("raw") / "private.txt"
    path.write_text("\n".join(doc.text for doc in read(sample / "train.conllu")), encoding="utf-8")
    return path


def encoder_of(nlp):
    return nlp.get_pipe("lowres_encoder").own_encoder


def test_the_student_knows_what_only_its_teacher_was_shown(sample, raw, brief, monkeypatch):
    corpus = list(read(sample / "test.conllu"))[:4]
    blank_teacher = teacher._blank_teacher

    def with_donor(schedule, extras, seed):
        donor = [str(sample / "train.conllu")]
        return blank_teacher(schedule, teacher.replace(extras, donor=donor), seed)

    monkeypatch.setattr(teacher, "_blank_teacher", with_donor)
    alone = spacy_lowres.train(corpus, "fast", overrides=brief)
    taught = spacy_lowres.train(corpus, "fast", raw=raw, distill=True, overrides=brief)
    assert taught.pipe_names == alone.pipe_names
    assert encoder_of(taught).settings == encoder_of(alone).settings
    before, after = (evaluate(nlp, sample / "train.conllu")["dep_uas"] for nlp in (alone, taught))
    assert after > before + 0.05


def test_no_answer_for_a_held_out_sentence_reaches_the_student_before_it_is_scored(
    sample, raw, monkeypatch
):
    seen, given, events = [], {}, []
    annotators, distill = teacher._annotators, Trainer.distill
    take_step, predict = training_loop.take_step, training_loop._TrainingLoop._predict_held_out

    def record_teacher(nlp):
        seen.append(encoder_of(nlp).spec["seen"])
        return annotators(nlp)

    def record_lessons(self, held_out, first, final):
        given["held out"] = self.corpus.words.digests()[held_out]
        # Give the two annotations marks by which their batches can be told apart.
        marked = [
            own._replace(tasks=[task._replace(spec=task.spec | {"by": by}) for task in own.tasks])
            for by, own in (("first", first), ("final", final))
        ]
        events.clear()
        return distill(self, held_out, *marked)

    def record_step(encoder, batch, **settings):
        events.append(batch.tasks[0].spec.get("by"))
        return take_step(encoder, batch, **settings)

    monkeypatch.setattr(teacher, "_annotators", record_teacher)
    monkeypatch.setattr(Trainer, "distill", record_lessons)
    monkeypatch.setattr(training_loop, "take_step", record_step)
    monkeypatch.setattr(
        training_loop._TrainingLoop,
        "_predict_held_out",
        lambda *arguments, **settings: events.append("scored") or predict(*arguments, **settings),
    )
    spacy_lowres.train(sample / "test.conllu", "fast", raw=raw, distill=True, overrides=INSTANT)
    assert len(given["held out"]) > 0
    assert not np.isin(given["held out"], seen[0]).any()
    assert np.isin(given["held out"], seen[1]).all()
    assert list(filter(None, events)) == [*["first"] * 4, "scored", *["final"] * 2]


def test_spacy_train_distills_too(sample, raw, tmp_path):
    paths = {"paths.train": str(sample / "test.conllu"), "extras.raw": str(raw)}
    overrides = INSTANT | paths | {"extras.distill": True}
    spacy_train(sample.parent / "configs" / "fast.cfg", tmp_path, overrides=overrides)
    nlp = spacy.load(tmp_path / "model-best")
    gold = {token.lower_ for doc in read(sample / "test.conllu") for token in doc}
    assert set(encoder_of(nlp).spec["words"]) - gold


def test_composite_tags_keep_their_coarse_map_in_the_teacher(tmp_path, monkeypatch):
    files = {"corpus": "a/N-SG b/V\nc/N-PL b/V", "map": "N Noun\nV Verb\nSG INFL\nPL INFL"}
    for name, text in (files | {"raw.txt": "c b\na b"}).items():
        (tmp_path / name).write_text(text + "\n", encoding="utf-8")
    tagsets, annotators = [], teacher._annotators
    monkeypatch.setattr(
        teacher,
        "_annotators",
        lambda nlp: tagsets.append(nlp.get_pipe("fine_tagger").tagset) or annotators(nlp),
    )
    given = {"coarse_map": tmp_path / "map", "raw": tmp_path / "raw.txt", "format": "tagged"}
    spacy_lowres.train(tmp_path / "corpus", "fast", distill=True, overrides=INSTANT, **given)
    assert [tagset.coarse_labels for tagset in tagsets] == [["Noun", "Verb"]]


def test_what_cannot_be_distilled_is_refused(run, sample, raw, saved, tmp_path):
    corpus = sample / "test.conllu"
    result = run("train", corpus, "-o", tmp_path / "model", "--distill")
    assert result.exit_code == 1
    assert "Add --raw" in result.output
    with pytest.raises(LowresError, match="Leave out --init-from"):
        spacy_lowres.train(corpus, raw=raw, distill=True, init_from=saved / "neural")
    with pytest.raises(LowresError, match="can learn from a teacher"):
        spacy_lowres.train(corpus, "green2012", raw=raw, distill=True)


spacy.registry.misc.register("tests.no_roots.v1", func=lambda: lambda form: None)


def test_the_teacher_has_the_students_analyser(sample, raw, caplog):
    analyser = {"components.lowres_encoder.lexicon": {"@misc": "tests.no_roots.v1"}}
    nlp = spacy_lowres.train(
        sample / "train.conllu", "fast", raw=raw, distill=True, overrides=INSTANT | analyser
    )
    assert nlp("Ibu tidur.").has_annotation("DEP")
    assert caplog.text.count("Skipping crf_chunker") == 1
