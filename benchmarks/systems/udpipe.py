"""UDPipe 1 with its default settings."""

from collections.abc import Iterable
from pathlib import Path
from time import process_time

from ufal import udpipe

from spacy_lowres.formats.sentence import NO_SPACE_AFTER, Sentence, multiword_row


def _read(reader: udpipe.InputFormat, text: str) -> list[udpipe.Sentence]:
    reader.setText(text)
    sentences = [udpipe.Sentence()]
    while reader.nextSentence(sentences[-1]):
        sentences.append(udpipe.Sentence())
    return sentences[:-1]


def _train(corpus: Path, path: Path, *, tokenizer: str, annotators: str) -> None:
    text = corpus.read_text(encoding="utf-8")
    sentences = udpipe.Sentences(_read(udpipe.InputFormat.newConlluInputFormat(), text))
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
    """Kept apart from `train`, whose time is then comparable with the other peers'."""
    _train(
        corpus,
        folder / "tokenizer.udpipe",
        tokenizer=udpipe.Trainer.DEFAULT,
        annotators=udpipe.Trainer.NONE,
    )


def _analyse(folder: Path, sentences: Iterable[udpipe.Sentence]) -> tuple[list[Sentence], float]:
    model = udpipe.Model.load(str(folder / "model.udpipe"))
    start = process_time()
    for sentence in sentences:
        model.tag(sentence, model.DEFAULT)
        model.parse(sentence, model.DEFAULT)
    seconds = process_time() - start
    return list(map(_convert, sentences)), seconds


def _convert(sentence: udpipe.Sentence) -> Sentence:
    words = list(sentence.words)[1:]
    names = {
        "lemma": "lemma",
        "upos": "upostag",
        "xpos": "xpostag",
        "feats": "feats",
        "deprel": "deprel",
    }
    cells = {column: [getattr(word, name) for word in words] for column, name in names.items()}
    cells["misc"] = ["" if word.getSpaceAfter() else NO_SPACE_AFTER for word in words]
    multiwords = [
        multiword_row(
            token.form, token.idFirst - 1, token.idLast - 1, space_after=token.getSpaceAfter()
        )
        for token in sentence.multiwordTokens
    ]
    return Sentence([w.form for w in words], [w.head for w in words], cells, multiwords=multiwords)


def annotate(folder: Path, texts: list[list[str]]) -> tuple[list[Sentence], float]:
    sentences = [udpipe.Sentence() for _ in texts]
    for sentence, forms in zip(sentences, texts, strict=True):
        for form in forms:
            sentence.addWord(form)
    return _analyse(folder, sentences)


def annotate_text(folder: Path, tokenizer_folder: Path, text: str) -> list[Sentence]:
    model = udpipe.Model.load(str(tokenizer_folder / "tokenizer.udpipe"))
    return _analyse(folder, _read(model.newTokenizer(model.DEFAULT), text))[0]
