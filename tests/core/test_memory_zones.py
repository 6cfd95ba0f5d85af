import itertools
import string
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy

from spacy_lowres import annotate
from spacy_lowres.annotation import inputs
from spacy_lowres.core import memory_zones
from spacy_lowres.core.memory_zones import bounded_vocab

PATIENCE = 60


@pytest.fixture
def full_nlp(monkeypatch):
    """A pipeline whose vocabulary takes no more words for good."""
    monkeypatch.setattr(memory_zones, "_MAX_LEXEMES", 2)
    nlp = spacy.blank("xx")
    nlp("one two three")
    return nlp


def test_a_thread_keeps_its_words_when_another_finishes(full_nlp):
    has_read, other_left = threading.Event(), threading.Event()

    def read_slowly():
        with bounded_vocab(full_nlp):
            full_nlp("Zxqv")
            has_read.set()
            other_left.wait(PATIENCE)
            return "Zxqv" in full_nlp.vocab.strings

    with ThreadPoolExecutor(1) as pool:
        with bounded_vocab(full_nlp):
            is_kept = pool.submit(read_slowly)
            assert has_read.wait(PATIENCE)
        other_left.set()
        assert is_kept.result()
    assert "Zxqv" not in full_nlp.vocab.strings


def test_a_full_zone_ends_before_another_thread_starts(full_nlp):
    def finds_earlier_word():
        with bounded_vocab(full_nlp):
            return "Zxqv" in full_nlp.vocab.strings

    with ThreadPoolExecutor(1) as pool:
        with bounded_vocab(full_nlp):
            full_nlp("Zxqv Zxqw Zxqx")
            is_found = pool.submit(finds_earlier_word)
            with bounded_vocab(full_nlp), pytest.raises(TimeoutError):
                is_found.result(0.1)
        assert not is_found.result()


def test_dask_threads_annotate_many_distinct_words(saved, tmp_path, cluster, monkeypatch):
    monkeypatch.setattr(memory_zones, "_MAX_LEXEMES", 500)
    monkeypatch.setattr(inputs, "_BATCH_CHARACTERS", 600)
    words = ["".join(letters) for letters in itertools.product(string.ascii_lowercase, repeat=3)]
    lines = [" ".join(words[start : start + 10]) for start in range(0, 6000, 10)]
    (text := tmp_path / "text.txt").write_text("\n".join(lines), encoding="utf-8")
    model, scheduler = saved / "neural", cluster.scheduler_address
    [remote] = annotate(model, text, tmp_path / "a.conllu", format="lines", scheduler=scheduler)
    [local] = annotate(model, text, tmp_path / "b.conllu", format="lines")
    assert remote.read_bytes() == local.read_bytes()
