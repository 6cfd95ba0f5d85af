"""UDPipe 1 with its default settings."""

from pathlib import Path

from ufal import udpipe


def _parse_conllu(text: str) -> list[udpipe.Sentence]:
    reader = udpipe.InputFormat.newConlluInputFormat()
    reader.setText(text)
    sentences = [udpipe.Sentence()]
    while reader.nextSentence(sentences[-1]):
        sentences.append(udpipe.Sentence())
    return sentences[:-1]


def _train(corpus: Path, path: Path, *, tokenizer: str, annotators: str) -> None:
    sentences = udpipe.Sentences(_parse_conllu(corpus.read_text(encoding="utf-8")))
    error = udpipe.ProcessingError()
    model = udpipe.Trainer.train(
        "morphodita_parsito",
        sentences,
        udpipe.Sentences(),
        tokenizer,
        annotators,
        annotators,
        error,
    )
    if error.occurred():
        raise RuntimeError(error.message)
    path.write_bytes(model)


def train(corpus: Path, folder: Path) -> None:
    _train(
        corpus,
        folder / "model.udpipe",
        tokenizer=udpipe.Trainer.NONE,
        annotators=udpipe.Trainer.DEFAULT,
    )


def train_tokenizer(corpus: Path, folder: Path) -> None:
    _train(
        corpus,
        folder / "tokenizer.udpipe",
        tokenizer=udpipe.Trainer.DEFAULT,
        annotators=udpipe.Trainer.NONE,
    )
