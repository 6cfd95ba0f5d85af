"""The training loop, which interleaves batches of the corpus, a donor and raw text."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn
from torch.optim.swa_utils import get_ema_multi_avg_fn

from ..core.progress import track
from ..core.words import Words
from .adversary import Adversary
from .language_model import LanguageModelHead, WordTargets
from .network import Encoder, Head, Network, sentences_seen
from .respelling import common_spelling
from .schedule import (
    CORPUS,
    DONOR,
    LANGUAGE_MODEL,
    PARTIAL,
    RAW,
    TAUGHT,
    Schedule,
    Step,
    batches,
    plan_steps,
)
from .step import Dataset, Task, take_step

_WARM_UP_STEPS = 30
_MAX_GRADIENT_NORM = 2.0
# The running average of the weights reaches back over this share of the updates.
_AVERAGED_SHARE = 0.06
_NO_SENTENCES = np.empty(0, dtype=np.int64)


class HeldOutPredictions(NamedTuple):
    """A network's output for the held-out sentences, from before it was trained on them.

    sentences, rows: those sentences and their n words, in the corpus's order.
    vectors: (n, width) the encoder's output.
    head: a copy of the task's head at that point of training.
    knows_more: whether the network has had a transformer or a teacher, which other models lack.
    precedes_self_training: whether the network is afterwards trained anew, with raw text.
    """

    sentences: np.ndarray
    rows: np.ndarray
    vectors: np.ndarray
    head: Head
    knows_more: bool
    precedes_self_training: bool = False

    def vectors_at(self, rows: np.ndarray) -> np.ndarray:
        """Return the vectors of held-out words, given their rows in the corpus."""
        return self.vectors[self.rows.searchsorted(rows)]


class _Source(NamedTuple):
    """Sentences of a dataset, and any other tasks that they get after the held-out predictions."""

    dataset: Dataset
    sentences: np.ndarray
    later_tasks: Sequence[Task] = ()

    def later(self) -> "_Source":
        if not self.later_tasks:
            return self
        dataset = self.dataset._replace(tasks=self.later_tasks)
        return _Source(dataset, self.sentences)

    @property
    def n_words(self) -> int:
        return int(self.dataset.words.lengths[self.sentences].sum())


def train_network(
    encoder: Encoder,
    corpus: Dataset,
    tags: np.ndarray,
    schedule: Schedule,
    *,
    seed: int,
    held_out: np.ndarray = _NO_SENTENCES,
    donor: Dataset | None = None,
    raw: Dataset | None = None,
    taught: tuple[Dataset, Dataset] | None = None,
    earlier: Mapping[Network, Network] | None = None,
    device: str = "cpu",
) -> list[HeldOutPredictions | None]:
    """Train the networks in place, and return the held-out predictions of each corpus task.

    tags: (N,) the corpus's coarse tags, or blanks.
    held_out: the sentences to predict before training on them.
    raw: text for language modelling, with any machine-made annotation.
    taught: a text that a teacher has annotated, as `Trainer.distill` takes it.
    earlier: for the encoder and any of the heads, a trained one to start from.
    """
    sources = _sources(corpus, donor, raw)
    if raw and schedule.language_model_epochs:
        sources[LANGUAGE_MODEL] = _language_modelling(encoder, [corpus.words, raw.words])
    if taught:
        first, final = taught
        sources[TAUGHT] = _Source(first, final.annotated_sentences(), final.tasks)
    datasets = [dataset for dataset in (corpus, donor, raw, taught and taught[0]) if dataset]
    tasks = {task.head: task for source in sources.values() for task in source.dataset.tasks}
    sizes = {name: source.n_words for name, source in sources.items()}
    earlier = earlier or {}
    is_retrained = all(task.head in earlier for task in corpus.tasks)
    steps = plan_steps(schedule, sizes, scale=schedule.retrain_share if is_retrained else 1)
    known = earlier[encoder].spec if earlier else {}
    if donor and not earlier:
        known = {"respelling": common_spelling(corpus.words, donor.words)}
    digests, seen = corpus.words.digests(), sentences_seen(known)
    if any(task.head in earlier for task in corpus.tasks):
        held_out = held_out[~np.isin(digests[held_out], seen)]  # It has trained on those.
    texts = [dataset.words for dataset in datasets]
    with (
        _seeded(seed, torch.device(device)),
        torch.enable_grad(),
        encoder.threads(),
        encoder.fitting(),
    ):
        spec = encoder.describe_corpus(corpus.words, tags, texts[1:], known)
        encoder.build(spec | {"seen": np.union1d(digests, seen)})
        for task in tasks.values():
            task.head.build(
                {**task.spec, "width": encoder.width, "n_arc_scores": encoder.n_arc_scores}
            )
        modules = [encoder, *tasks]
        for module, source in earlier.items():
            module.inherit(source)
        encoder.measure(corpus.words)
        coarse_until = 0 if earlier or donor else schedule.coarse_share
        trainer = _TrainingLoop(modules, schedule, steps, coarse_until, np.random.default_rng(seed))
        predictions = trainer.run(sources, held_out)
    for module in modules:
        module.finish_training()
    return predictions


def _sources(corpus: Dataset, donor: Dataset | None, raw: Dataset | None) -> dict[str, _Source]:
    """Divide the data into the sources that `plan_steps` schedules."""
    by_task = corpus.sentences_by_task()
    # A corpus with a single tag teaches nothing, but the network must still be built.
    scarcest = min(filter(len, by_task), key=len, default=np.arange(corpus.words.n_sentences))
    sources = {
        CORPUS: _Source(corpus, scarcest),
        PARTIAL: _Source(corpus, np.setdiff1d(corpus.annotated_sentences(), scarcest)),
        **dict.fromkeys((DONOR, RAW, TAUGHT, LANGUAGE_MODEL), _Source(corpus, _NO_SENTENCES)),
    }
    if donor:
        sources[DONOR] = _Source(donor, donor.annotated_sentences())
    if raw:
        sources[RAW] = _Source(raw, raw.annotated_sentences())
    return sources


def _language_modelling(encoder: Encoder, texts: list[Words]) -> _Source:
    text = Words.from_sentences(
        [words.forms[span].tolist() for words in texts for span in words.spans()]
    )
    targets = WordTargets.of(text)
    task = Task(LanguageModelHead(hidden_width=encoder.hidden_width), targets.spec(), targets)
    return _Source(Dataset(text, [task]), np.arange(text.n_sentences))


@contextmanager
def _seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Make `device` the default and seed PyTorch. The caller's random state is restored after."""
    gpus = [device] if device.type == "cuda" else []
    with torch.random.fork_rng(devices=gpus):
        torch.default_generator.manual_seed(seed)
        if not gpus:
            yield
            return
        with device, torch.cuda.device(device):
            torch.cuda.manual_seed(seed)
            yield


class _TrainingLoop:
    def __init__(
        self,
        modules: list[Any],
        schedule: Schedule,
        steps: list[Step],
        coarse_until: float,
        random: np.random.Generator,
    ) -> None:
        self.schedule, self.steps, self.random = schedule, steps, random
        self.coarse_until = coarse_until
        self.encoder = modules[0]
        self.is_pretrained = self.encoder.is_pretrained
        self.network = nn.ModuleList(modules).train()
        # The cast packs a copied RNN's weights together again, as cuDNN wants them.
        self.average = deepcopy(self.network).float().eval().requires_grad_(False)
        self.averaged: dict[Any, Any] = dict(zip(self.network, self.average, strict=True))

    def run(
        self, sources: dict[str, _Source], held_out: np.ndarray
    ) -> list[HeldOutPredictions | None]:
        schedule, corpus = self.schedule, sources[CORPUS].dataset
        parameters, averages = list(self.network.parameters()), list(self.average.parameters())
        decay = schedule.decay(is_pretrained=self.is_pretrained)
        optimizer = torch.optim.AdamW(parameters, betas=(0.9, 0.95), weight_decay=decay, fused=True)
        update_averages = get_ema_multi_avg_fn(max(1 - 1 / (_AVERAGED_SHARE * len(self.steps)), 0))
        predictions: list[HeldOutPredictions | None] = [None] * len(corpus.tasks)
        knows_more = self.is_pretrained or sources[TAUGHT].n_words > 0
        streams = self._streams(sources, held_out)
        adversaries = {
            words: Adversary(self.encoder.input_width, schedule.adversarial_size)
            for words in {source.dataset.words for source in sources.values()}
            if schedule.adversarial_size
        }
        batch_words = schedule.batch_size(sources[CORPUS].n_words + sources[PARTIAL].n_words)
        for i, (time, name, tunes) in enumerate(track(self.steps, "Training the network")):
            if len(held_out) and time >= schedule.trial_share:
                predictions = self._predict_held_out(corpus, held_out, knows_more=knows_more)
                sources = {name: source.later() for name, source in sources.items()}
                held_out = _NO_SENTENCES
                streams = self._streams(sources, held_out)
            if name not in streams:
                continue
            dataset = sources[name].dataset
            sentences = next(streams[name])
            optimizer.zero_grad()
            self.encoder.tune_transformer(tunes)
            losses = take_step(
                self.encoder,
                dataset.select(sentences),
                scale=1 / batch_words,
                adversary=adversaries.get(dataset.words),
                keys=sentences.tolist(),
                coarse_only=0 <= time < self.coarse_until,
            )
            if losses:
                nn.utils.clip_grad_norm_(parameters, _MAX_GRADIENT_NORM, foreach=True)
                ramp = min((i + 1) / _WARM_UP_STEPS, 1, 2 * (1 - time))
                optimizer.param_groups[0]["lr"] = schedule.learn_rate * ramp
                optimizer.step()
                if len(held_out):
                    update_averages(averages, parameters, i)
        return predictions

    def _streams(
        self, sources: dict[str, _Source], held_out: np.ndarray
    ) -> dict[str, Iterator[np.ndarray]]:
        streams = {}
        for name, source in sources.items():
            sentences, size = source.sentences, self.schedule.batch_size(source.n_words)
            if name in (CORPUS, PARTIAL):
                sentences = np.setdiff1d(sentences, held_out)
            if len(sentences):
                streams[name] = batches(source.dataset.words, sentences, size, self.random)
        return streams

    def _predict_held_out(
        self, corpus: Dataset, held_out: np.ndarray, *, knows_more: bool
    ) -> list[HeldOutPredictions | None]:
        words, rows = corpus.words.select(held_out)
        vectors = np.empty((len(words), self.encoder.width), dtype=np.float32)
        self.averaged[self.encoder].write_vectors(words, vectors)
        heads = [deepcopy(self.averaged[task.head]) for task in corpus.tasks]
        for head in heads:
            head.finish_training()
        return [HeldOutPredictions(held_out, rows, vectors, head, knows_more) for head in heads]
