"""A long-lived MaltParser process, fed through its standard input.

Only threads touch the pipes: so a batch of any size cannot deadlock, and time-outs need no
`select`, which Windows lacks for pipes.
"""

import os
import re
import shutil
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.util import Finalize
from pathlib import Path
from typing import IO, Any, cast

import numpy as np

from ..core.words import Words, strings
from .malt_java import MaltError, malt_command, quote_log
from .malt_model import NAME, MaltModel

TEMPORARY_PREFIX = "spacy-lowres-malt-"
_HEAD, _DEPREL = 6, 7
_SEPARATOR = re.compile("[\t\n\r]")


class MaltTimeout(MaltError):
    """MaltParser is alive but silent."""


class MaltProcess:
    """Parses with one model. Java starts on first use, and again if it has died.

    Threads take turns. A forked or unpickled copy starts a Java of its own. Java ends when this
    object is closed or collected, or when Python ends; if Python is killed, the end of its input
    ends it.

    timeout: the seconds allowed for one batch, with Java's start.
    """

    def __init__(self, model: MaltModel, *, timeout: float) -> None:
        self.model, self.timeout = model, timeout
        self._lock = threading.Lock()
        self._java: _Java | None = None
        _PROCESSES.add(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(MaltProcess, timeout=self.timeout), (self.model,)

    @property
    def pid(self) -> int | None:
        """Java's process id, once it has started."""
        return self._java.process.pid if self._java else None

    def parse(self, words: Words, columns: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Return the words' heads (N,) and labels (N,), from their CoNLL `columns` from FORM on."""
        conll, lengths = to_conll(words, columns, len(self.model.columns)), words.lengths.tolist()
        if not lengths:
            return _read_reply(b"", lengths)
        with self._lock:
            try:
                return self._ask(conll, lengths)
            except MaltTimeout:
                raise
            except MaltError:  # Java may have been killed since the last batch.
                return self._ask(conll, lengths)

    def _ask(self, conll: bytes, lengths: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        self._java = self._java or _Java(self.model)
        try:
            reply = self._java.exchange(conll, len(lengths), self.timeout)
            if not self.model.loads_lazily:  # Delete it now, in case Python is killed later.
                shutil.rmtree(self._java.folder, ignore_errors=True)
            return _read_reply(reply, lengths)
        except BaseException:  # After Ctrl-C as well, the next batch would get this one's reply.
            self._stop()
            raise

    def close(self) -> None:
        """End Java now. Parsing starts it again."""
        with self._lock:
            self._stop()

    def _stop(self) -> None:
        java, self._java = self._java, None
        if java:
            java.end()

    def _disown(self) -> None:
        """Let go of the parent's Java in a forked child, so that it still ends with the parent."""
        java, self._java, self._lock = self._java, None, threading.Lock()
        if java:
            java.end.cancel()
            java.process.returncode = 0  # Or `Popen` would try to wait for it.
            _close(java.streams)


_PROCESSES: weakref.WeakSet[MaltProcess] = weakref.WeakSet()


def _disown_all() -> None:
    for process in _PROCESSES:
        process._disown()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_all)


class _Java:
    """One run of MaltParser, with its temporary folder."""

    def __init__(self, model: MaltModel) -> None:
        command = [*malt_command(), "-c", NAME, "-m", "parse", "-v", "error"]
        self.folder = Path(tempfile.mkdtemp(prefix=TEMPORARY_PREFIX))
        try:
            model.write(self.folder)
            # It is unbuffered because another thread might hold a buffer's lock during a fork.
            self._log = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            self.process = subprocess.Popen(
                [*command, "-w", str(self.folder)],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                cwd=self.folder,
            )
        except BaseException:
            shutil.rmtree(self.folder, ignore_errors=True)
            raise
        self.streams = cast(list[IO[bytes]], [self.process.stdin, self.process.stdout, self._log])
        # Unlike `weakref.finalize`, this also runs when a worker of `n_process` ends.
        self.end = Finalize(self, _end, (self.process, self.streams, self.folder), exitpriority=0)

    def exchange(self, request: bytes, n_sentences: int, timeout: float) -> bytes:
        reply = bytearray()
        stdin, stdout, _ = self.streams
        writer = threading.Thread(target=_send, args=(stdin, request), daemon=True)
        reader = threading.Thread(target=_receive, args=(stdout, reply, n_sentences), daemon=True)
        writer.start()
        reader.start()
        reader.join(timeout)
        if reader.is_alive():
            raise MaltTimeout(
                f"MaltParser did not parse {n_sentences} sentences within {timeout:g} seconds, and "
                "was stopped. If the model is just slow, raise the member's `timeout`."
            )
        n_parsed = reply.count(b"\n\n")
        if n_parsed != n_sentences:
            self._log.seek(0)
            raise MaltError(
                f"MaltParser returned {n_parsed} of {n_sentences} sentences."
                + quote_log(self._log.read())
            )
        return bytes(reply)


def _send(pipe: IO[bytes], request: bytes) -> None:
    with suppress(OSError, ValueError):  # Java has ended, which the reply will show.
        rest = memoryview(request)
        while rest:
            rest = rest[pipe.write(rest) :]


def _receive(pipe: IO[bytes], reply: bytearray, n_sentences: int) -> None:
    with suppress(OSError, ValueError):
        while n_sentences > 0 and (data := pipe.read(1 << 16)):
            start = max(len(reply) - 1, 0)
            reply += data.replace(b"\r", b"")
            n_sentences -= reply.count(b"\n\n", start)


def to_conll(words: Words, columns: Sequence[np.ndarray], width: int = 10) -> bytes:
    """Write CoNLL: word numbers, `columns`, then blanks. Cells that crash MaltParser are mended."""
    texts = [map(str, (words.positions + 1).tolist())]
    for column in columns:
        cells = {cell: _SEPARATOR.sub(" ", cell) or "_" for cell in set(column)}
        texts.append(map(cells.__getitem__, column))
    rest = "\t_" * (width - len(texts)) + "\n"
    lines = ["\t".join(row) + rest for row in zip(*texts, strict=True)]
    return "".join("".join(lines[span]) + "\n" for span in words.spans()).encode(errors="replace")


def _read_reply(reply: bytes, lengths: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    heads, labels = [], []
    sentences = reply.decode(errors="replace").split("\n\n")
    for length, sentence in zip(lengths, sentences, strict=False):
        lines = sentence.split("\n")
        if len(lines) != length:
            raise MaltError(f"MaltParser was given {length} words and returned {len(lines)}.")
        for line in lines:
            row = line.split("\t")
            if len(row) <= _DEPREL or not row[_HEAD].isdecimal() or int(row[_HEAD]) > length:
                raise MaltError(f"MaltParser returned a line without a valid head: {line!r}")
            heads.append(int(row[_HEAD]))
            labels.append(row[_DEPREL])
    return np.array(heads, dtype=np.int64), strings(labels)


def _end(process: subprocess.Popen, streams: Sequence[IO[bytes]], folder: Path) -> None:
    process.kill()
    process.wait()
    _close(streams)
    shutil.rmtree(folder, ignore_errors=True)


def _close(streams: Sequence[IO[bytes]]) -> None:
    for stream in streams:
        with suppress(OSError):
            stream.close()
