"""Read corpora as Docs, and write Docs as corpora."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Unpack

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

from ..core.errors import LowresError, chain_faults, check_choice
from ..core.outputs import replacing
from ..core.progress import logger
from ..core.read_options import ReadOptions, check_options
from ..formats.detection import DOCBIN, EXTENSIONS, input_format, output_format, why_unread
from ..formats.digests import with_digests
from ..formats.joining import STARTS_TEXT, as_text, text_name
from ..formats.raw_text import RAW_FORMATS
from ..formats.registry import FORMATS, as_conllu, read_sentences, write_sentences
from .docbins import pack, read_docbin, report_left_out
from .noun_chunks import provide_noun_chunks
from .records import docs_with_digests, to_docs, to_sentences, words_only
from .user_data import RECORD

PathLike = str | os.PathLike[str]
Source = PathLike | Iterable[PathLike | Doc]

# A folder may hold many unread files of one kind, such as recordings. This many are named.
_FILES_NAMED = 10
_ABOUT_THE_CORPUS = ("README", "LICENSE", "LICENCE")


def _files_below(folder: Path) -> list[Path]:
    """All files below a folder, except hidden ones and Excel's lock files (`~$`)."""
    return [
        file
        for file in sorted(folder.rglob("*"))
        if not any(part.startswith((".", "~$")) for part in file.relative_to(folder).parts)
        and file.is_file()
    ]


def corpus_files(path: PathLike) -> list[Path]:
    """The file itself, or the files in and below a folder that have an extension of ours."""
    path = Path(path)
    if not path.exists():
        raise LowresError(f"{path} does not exist.")
    if not path.is_dir():
        return [path]
    if not (files := [file for file in _files_below(path) if not why_unread(file)]):
        others = "".join(f"\n{file}: {cause}." for file, cause in passed_over(path))
        raise LowresError(
            f"The folder {path} has no file ending in {', '.join(EXTENSIONS)}.{others}"
        )
    return files


def path_within(file: Path, given: Path) -> Path:
    """A file's path within the folder that was given, or else its name."""
    return file.relative_to(given if given.is_dir() else given.parent)


def passed_over(path: PathLike) -> Iterator[tuple[Path, str]]:
    """Yield the files in a folder that are not read, each with the reason."""
    kinds: dict[tuple[str, str], list[Path]] = {}
    for file in _files_below(Path(path)):
        if (cause := why_unread(file)) and not file.name.upper().startswith(_ABOUT_THE_CORPUS):
            kinds.setdefault((file.suffix.lower(), cause), []).append(file)
    for (_, cause), files in kinds.items():
        yield from ((file, cause) for file in files[: _FILES_NAMED - 1])
        if rest := files[_FILES_NAMED - 1 :]:
            yield rest[0], f"{cause}. So it is with {len(rest) - 1:,} more" if rest[1:] else cause


def warn_of_skipping(file: Path, cause: str) -> None:
    logger.warning("Skipping %s: %s", file, cause)


def annotated_files(
    path: PathLike, reading: ReadOptions, skip: Callable[[Path, str], None] = warn_of_skipping
) -> Iterator[tuple[Path, ReadOptions]]:
    """Yield the `corpus_files` that are not running text, each with the options to read it by.

    skip: is called with each file that is left out, and the reason.
    """
    files = corpus_files(path)
    for file, cause in passed_over(path):
        skip(file, cause)
    for file in files:
        file_format = input_format(file, reading, may_be_raw=file != Path(path))
        if not reading.get("format") and file_format in RAW_FORMATS:
            skip(file, "it is running text")
        else:
            yield file, reading | {"format": file_format}


def read(
    path: PathLike, vocab: Vocab | None = None, **reading: Unpack[ReadOptions]
) -> Iterator[Doc]:
    """Yield one Doc a sentence, which remembers its source so that `write` can give it back.

    path: a file, or a folder of them.
    vocab: pass `nlp.vocab` if the Docs are to go through `nlp`.
    reading: `format`, `encoding` and the other `ReadOptions`.

    A malformed file raises `CorpusError`, with the line and cause of each faulty sentence.
    """
    if vocab is None:
        provide_noun_chunks(vocab := Vocab())
    yield from read_all(path, vocab, **reading)


def items_of(source: Source) -> Iterable[PathLike | Doc]:
    return [source] if isinstance(source, str | os.PathLike | Doc) else source


def read_all(
    source: Source, vocab: Vocab, *, needs_digests: bool = False, **reading: Unpack[ReadOptions]
) -> Iterator[Doc]:
    """The Docs of a path, or of any mix of paths and Docs.

    needs_digests: whether they may go into a sheet whose corrections will be merged back.
    """
    check_options(reading)
    format = reading.get("format")
    if format in RAW_FORMATS:
        raise LowresError("Raw text has no words until a model finds them. Use `annotate` on it.")
    if format is not None:
        check_choice("format", format, FORMATS)
    items = list(items_of(source))
    are_several = sum(not isinstance(item, Doc) for item in items) > 1

    def docs_by_file() -> Iterator[Iterable[Doc]]:
        for item in items:
            if isinstance(item, Doc):
                yield [item]
                continue
            files = list(annotated_files(item, reading))
            for file, settled in files:
                name = text_name(path_within(file, Path(item)))
                text = name if are_several or files[1:] else None
                yield _read_file(file, vocab, settled, text, needs_digests=needs_digests)

    return chain_faults(docs_by_file())


def _read_file(
    path: Path, vocab: Vocab, reading: ReadOptions, name: str | None, *, needs_digests: bool
) -> Iterator[Doc]:
    if reading["format"] == DOCBIN:
        docs = read_docbin(path, vocab)
        return _as_text(docs_with_digests(docs) if needs_digests else docs, name)
    sentences = read_sentences(path, reading)
    return to_docs(as_text(with_digests(sentences) if needs_digests else sentences, name), vocab)


def _as_text(docs: Iterable[Doc], name: str | None) -> Iterator[Doc]:
    """Mark a DocBin's first Doc as starting the text `name`. Only Docs of ours have a record."""
    for doc in docs:
        if name and (record := doc.user_data.get(RECORD)):
            doc.user_data[RECORD] = record | {"source": {STARTS_TEXT: name} | record["source"]}
        name = None
        yield doc


def write(
    docs: Iterable[Doc], path: PathLike, *, format: str | None = None, keep_source: bool = False
) -> None:
    """Save Docs, whole or not at all. What `read` found and nothing has changed is kept as it was.

    format: as for `read`; by default the extension tells.
    keep_source: have a DocBin keep each source's path, and the parts that we do not read.
    """
    path = Path(path)
    with replacing(path) as draft:
        docs = _each_doc(docs, "write")
        first = list(islice(docs, 1))
        if format is None:
            record = first[0].user_data.get(RECORD, {}) if first else {}
            format = output_format(
                path, record.get("format", ""), Path(record.get("path", "")).suffix
            )
        check_choice("output format", format, FORMATS)
        if format == DOCBIN:
            packed, left_out = pack(chain(first, docs), keep_source=keep_source)
            packed.to_disk(draft)
            report_left_out(left_out)
        else:
            write_sentences(to_sentences(chain(first, docs)), draft, format)


def to_conllu(docs: Doc | Iterable[Doc]) -> str:
    """A Doc or several in CoNLL-U, exactly as `write` would save them."""
    return as_conllu(to_sentences(_each_doc(docs, "to_conllu")))


def _each_doc(docs: Doc | Iterable[Doc], function: str) -> Iterator[Doc]:
    for doc in [docs] if isinstance(docs, Doc) else docs:
        if not isinstance(doc, Doc):
            raise LowresError(f"{function} takes Docs, not {type(doc).__name__}s.")
        yield doc


def as_examples(docs: Iterable[Doc], vocab: Vocab) -> Iterator[Example]:
    """Pair each gold Doc with a blank one that has the same words and sentences."""
    return (Example(words_only(doc, vocab), doc) for doc in docs)


def create_corpus_reader(
    path: Path | None,
    format: str | None = None,
    encoding: str | None = None,
    skip_invalid: bool = False,
    columns: str | None = None,
    sheet: str | None = None,
    separator: str | None = None,
    writing_systems: str | None = None,
) -> Callable[[Language], Iterator[Example]]:
    """`spacy_lowres.Corpus.v1`: what `read` finds at `path`, if any, as gold-tokenized examples."""
    reading = ReadOptions(
        format=format,
        encoding=encoding,
        skip_invalid=skip_invalid,
        columns=columns,
        sheet=sheet,
        separator=separator,
        writing_systems=writing_systems,
    )

    def read_examples(nlp: Language) -> Iterator[Example]:
        docs = read(path, nlp.vocab, **reading) if path else ()
        return as_examples(docs, nlp.vocab)

    return read_examples
