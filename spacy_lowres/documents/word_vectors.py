"""The words' rows in the tensors of some Docs, read and written as if they were one array."""

from collections.abc import Iterator, Sequence

import numpy as np

from .batch import Batch


class WordVectors:
    """Indexes by a batch's words the `tensors`, which have a row for each token of each Doc.

    Joining the tensors first would cost as much time as a tagger's own arithmetic.
    """

    def __init__(self, batch: Batch, tensors: Sequence[np.ndarray], width: int) -> None:
        self.tensors, self._width = tensors, width
        self._rows, self._doc_offsets = batch.rows, batch.doc_offsets

    @classmethod
    def zeros(cls, batch: Batch, width: int) -> "WordVectors":
        tensors = [np.zeros((end - start, width), np.float32) for start, end in batch.doc_bounds]
        return cls(batch, tensors, width)

    def _runs(self, words: np.ndarray) -> Iterator[tuple[int, int, int, int]]:
        """Split words into runs of adjacent tokens.

        Each has its Doc, its first token there, and its start and end among `words`.
        """
        tokens = self._rows[words]
        owners = self._doc_offsets.searchsorted(tokens, "right") - 1
        # Adding the Doc's number makes a gap between one Doc's last token and the next one's first.
        starts = np.flatnonzero(np.diff(tokens + owners, prepend=-2) != 1)
        owners, bounds = owners[starts], [*starts.tolist(), len(tokens)]
        firsts = tokens[starts] - self._doc_offsets[owners]
        return zip(owners.tolist(), firsts.tolist(), bounds, bounds[1:], strict=False)

    def __getitem__(self, words: np.ndarray) -> np.ndarray:
        tensors = self.tensors
        if len(tensors) == 1:
            return tensors[0].take(self._rows[words], 0)
        parts = [tensors[doc][i : i + end - start] for doc, i, start, end in self._runs(words)]
        return np.concatenate(parts) if parts else np.empty((0, self._width), np.float32)

    def __setitem__(self, words: np.ndarray, vectors: np.ndarray) -> None:
        if len(self.tensors) == 1:
            self.tensors[0][self._rows[words]] = vectors
            return
        for doc, i, start, end in self._runs(words):
            self.tensors[doc][i : i + end - start] = vectors[start:end]
