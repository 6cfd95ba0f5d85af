"""Train a new model in a process of its own, so that the page stays quick."""

import logging
import pickle
import threading
from collections.abc import Callable, Iterable, Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

from joblib.externals.loky.backend import get_context
from spacy.language import Language
from spacy.util import load_config_from_str, load_model_from_config
from spacy.vocab import Vocab

from ..annotation.source_files import sentences_in
from ..core import progress
from ..core.errors import LowresError
from ..core.layers import PREDICTED
from ..core.presets import preset_text
from ..core.protection import identities, identity
from ..core.read_options import ReadOptions
from ..documents.corpus import annotated_files
from ..documents.records import to_docs
from ..formats.sentence import Sentence
from ..neural.network import sentences_seen
from ..pipeline.encoder import SharedEncoder
from ..training.model_folder import check_folder, replacing_model
from ..training.train import train
from .drafts import Draft

# Of the sentences that the model in use has learned from. A few may have been joined or dropped.
_ENOUGH_SHARE = 0.9


class TrainingSettings(NamedTuple):
    """How to retrain.

    corpus: more files to learn from, each with the options that read it.
    earlier: the folder of the model to start from, unless a `preset` is named.
    folder: where to save each new model, if anywhere.
    """

    corpus: Sequence[tuple[Path, ReadOptions]] = ()
    earlier: Path | None = None
    preset: str | None = None
    folder: Path | None = None

    @classmethod
    def checked(
        cls,
        corpus: Sequence[Path],
        reading: ReadOptions,
        earlier: Path | None,
        preset: str | None,
        folder: Path | None,
    ) -> "TrainingSettings":
        """Refuse now what would otherwise fail after an hour's work."""
        if preset is not None:
            preset_text(preset)
        if folder is not None:
            check_folder(folder, corpus, force=False)
        files = [pair for path in corpus for pair in annotated_files(path, reading)]
        return cls(files, earlier, preset, folder)


class Progress(NamedTuple):
    """state: `idle`, `running`, `done`, `failed`, or `asking` whether to go on all the same.
    share: how much of this stage is done.
    """

    state: str = "idle"
    message: str = ""
    share: float | None = None


class Retraining:
    """Runs one training at a time, and passes its model to `take_over`."""

    def __init__(self, settings: TrainingSettings, take_over: Callable[[Language], None]) -> None:
        self.settings, self._take_over = settings, take_over
        self.progress = Progress()
        self._stop: Callable[[], None] = lambda: None

    def start(
        self, sentences: Sequence[Sentence], reviewed: Sequence[Path], replaced: Language | None
    ) -> None:
        """Train on a person's cells in the `reviewed` files, and on any other corpus.

        replaced: a model that must not give way, unasked, to one that has learned from less.
        """
        if self.progress.state == "running":
            raise LowresError("A model is being trained already.")
        own = identities(reviewed)
        others = [pair for pair in self.settings.corpus if identity(pair[0]) not in own]
        if not (sentences or others):
            raise LowresError("There is nothing to learn from yet. Accept some sentences first.")
        n_wanted = 0 if replaced is None else _n_sentences_learned(replaced)
        if replaced and not (n_wanted or others):
            self.progress = _asking(len(sentences), "others")
            return
        # Unlike `spawn`, `loky` starts a fresh process without running the caller's script again.
        context = get_context("loky")
        ours, theirs = context.Pipe(duplex=False)
        job = pickle.dumps((sentences, self.settings._replace(corpus=others), n_wanted))
        process = context.Process(target=_train, args=(job, theirs), daemon=True)
        process.start()
        theirs.close()
        self.progress, self._stop = Progress("running", "Starting"), process.terminate
        threading.Thread(target=self._follow, args=(ours, process.join), daemon=True).start()

    def stop(self) -> None:
        self._stop()

    def _follow(self, messages: Connection, join: Callable[[], None]) -> None:
        try:
            while isinstance(message := messages.recv(), Progress):
                self.progress = message
                if message.state != "running":
                    return
            self.progress = Progress("running", "Loading the new model")
            config, data, news = message
            nlp = load_model_from_config(load_config_from_str(config)).from_bytes(data)
            self._take_over(nlp)
            self.progress = self._saved(nlp, news)
        except EOFError:
            self.progress = Progress("failed", "Training was stopped. Memory may have run out.")
        except Exception as error:  # The page must not wait for ever.
            self.progress = Progress("failed", f"Training failed. {error}")
        finally:
            messages.close()
            join()

    def _saved(self, nlp: Language, news: str) -> Progress:
        if (folder := self.settings.folder) is None:
            return Progress("done", f"{news}. It is in use, and is not saved.")
        try:
            inputs = (path for path, _ in self.settings.corpus)
            with replacing_model(folder, inputs, force=False) as draft:
                nlp.to_disk(draft)
        except (LowresError, OSError) as error:
            return Progress("failed", f"{news}. It is in use, but could not be saved. {error}")
        return Progress("done", f"{news}. It is in use, and is saved in {folder}.")


def _n_sentences_learned(nlp: Language) -> int:
    """How many sentences a model has learned from, or 0 if it has no network to tell."""
    encoders = (pipe.own_encoder for _, pipe in nlp.pipeline if isinstance(pipe, SharedEncoder))
    return max((len(sentences_seen(own.spec)) for own in encoders if own), default=0)


def _asking(n_sentences: int, earlier: str) -> Progress:
    return Progress(
        "asking",
        f"The new model would learn from only {n_sentences:,} sentence(s), and the one in use has "
        f"learned from {earlier}. To keep what that knows, start again with --corpus and its "
        "files.",
    )


def learnable(drafts: Iterable[Draft]) -> list[Sentence]:
    """The sentences in which a person has confirmed any cell, with those cells alone."""
    given = (draft.given() for draft in drafts)
    return [sentence for sentence in given if any(map(sentence.has, PREDICTED))]


class _Forwarding(logging.Handler):
    def __init__(self, messages: Connection) -> None:
        super().__init__()
        self._messages = messages

    def emit(self, record: logging.LogRecord) -> None:
        self._messages.send(Progress("running", record.getMessage().strip()))


def _train(job: bytes, messages: Connection) -> None:
    """Send progress and then the model. If the server has gone, sending ends this process."""
    progress.logger.addHandler(_Forwarding(messages))
    progress.logger.setLevel(logging.INFO)
    progress.listener.set(lambda task, share: messages.send(Progress("running", task, share)))
    sentences, settings, n_wanted = pickle.loads(job)
    marked: list[str] = []
    try:
        for pair in settings.corpus:
            drafts = list(map(Draft.of_marked, sentences_in(*pair)))
            sentences += learnable(drafts)
            marked += [pair[0].name] * any(draft.guesses for draft in drafts)
        if len(sentences) < _ENOUGH_SHARE * n_wanted:
            messages.send(_asking(len(sentences), f"{n_wanted:,}"))
            return
        earlier = None if settings.preset else settings.earlier
        nlp = train(to_docs(sentences, Vocab()), settings.preset, init_from=earlier)
    except (LowresError, OSError) as error:
        messages.send(Progress("failed", f"Training failed. {error}"))
    else:
        news = f"The new model learned from {len(sentences):,} sentences"
        news += f", but not from the marked cells of {', '.join(marked)}" if marked else ""
        messages.send((nlp.config.to_str(), nlp.to_bytes(), news))
