import pytest

from spacy_lowres import read, write


@pytest.fixture
def saved(tmp_path):
    def save(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


@pytest.fixture
def tagged():
    """A file's sentences, as lists of word/TAG."""
    return lambda path, **reading: [
        [f"{token.text}/{token.tag_}" for token in doc] for doc in read(path, **reading)
    ]


@pytest.fixture
def filled():
    """Write a file back with `tag` on each word that has none."""

    def fill(path, tag="NEW", **reading):
        docs = list(read(path, **reading))
        for token in (token for doc in docs for token in doc):
            token.tag_ = token.tag_ or tag
        write(docs, output := path.with_name("out-" + path.name))
        return output

    return fill
