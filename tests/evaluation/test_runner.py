import shutil
import sys
from dataclasses import replace

import pytest

from spacy_lowres import LowresError, Runner, cross_validate, load_system
from spacy_lowres.evaluation import runner as runner_module
from spacy_lowres.evaluation.runs import train_and_test


@pytest.fixture
def performed(monkeypatch):
    """The runs that this process has made."""
    runs = []
    monkeypatch.setattr(
        runner_module, "train_and_test", lambda run: runs.append(run) or train_and_test(run)
    )
    return runs


def timeless(result):
    return replace(result, cpu_seconds=0)


def test_an_interrupted_experiment_resumes(tagged, crf, tmp_path, performed, monkeypatch):
    def interrupt_the_third(run):
        if len(list((tmp_path / "work").iterdir())) == 2:
            raise KeyboardInterrupt
        return train_and_test(run)

    runner = Runner(tmp_path / "work")
    with monkeypatch.context() as patch:
        patch.setattr(runner_module, "train_and_test", interrupt_the_third)
        with pytest.raises(KeyboardInterrupt):
            cross_validate(tagged, crf, folds=3, runner=runner)
    resumed = cross_validate(tagged, crf, folds=3, runner=runner)
    assert len(performed) == 1
    assert timeless(resumed) == timeless(cross_validate(tagged, crf, folds=3))


def test_a_run_is_reused_only_for_the_same_corpus_config_and_seed(
    tagged, crf_config, tmp_path, performed
):
    coarse_map = tmp_path / "map.tsv"
    coarse_map.write_text("N\tNOUN\n", encoding="utf-8")

    def new_runs(corpus=tagged, seed=0, **settings):
        performed.clear()
        system = load_system(config=crf_config, coarse_map=coarse_map, **settings)
        cross_validate(corpus, system, folds=2, seed=seed, runner=Runner(tmp_path / "work"))
        return len(performed)

    def edit(path, old, new):
        path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")

    assert new_runs() == 2
    assert new_runs(shutil.copy(tagged, tmp_path / "moved.tsv"), name="renamed") == 0
    next((tmp_path / "work").iterdir()).write_text('{"heads": [', encoding="utf-8")
    assert new_runs() == 1
    assert new_runs(seed=1) == 2
    assert replace(performed[0], seed=2).key != performed[0].key
    assert new_runs(overrides={"components.crf_tagger.overwrite": True}) == 2
    edit(tagged, "RARE", "N")
    assert new_runs() == 2
    edit(crf_config, "coarse_crf = null", "")
    assert new_runs() == 2
    edit(coarse_map, "NOUN", "PROPN")
    assert new_runs() == 2


def test_two_processes_give_what_one_does(tagged, crf):
    parallel = cross_validate(tagged, crf, folds=3, runner=Runner(jobs=2))
    assert timeless(parallel) == timeless(cross_validate(tagged, crf, folds=3))


def test_a_dask_cluster_gives_what_one_process_does(tagged, crf, tmp_path, cluster):
    runner = Runner(tmp_path / "work", scheduler=cluster.scheduler_address)
    remote = cross_validate(tagged, crf, folds=3, runner=runner)
    assert sum(w.state.executed_count for w in cluster.workers.values()) >= 3
    assert len(list((tmp_path / "work").iterdir())) == 3
    assert timeless(remote) == timeless(cross_validate(tagged, crf, folds=3))


def test_mistakes_are_refused_before_any_run(tagged, crf, performed, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    for settings, message in [
        ({"jobs": 0}, "1 or more"),
        ({"jobs": 2, "scheduler": "unused"}, "not both"),
        ({"scheduler": "unused"}, r"pip install .*\[dask\]"),
        ({"work": tagged}, "is a file"),
    ]:
        with pytest.raises(LowresError, match=message):
            cross_validate(tagged, crf, runner=Runner(**settings))
    assert not performed
