import pytest

from spacy_lowres import load_system


@pytest.fixture
def crf(crf_config):
    return load_system(config=crf_config)


@pytest.fixture
def tagged(tmp_path):
    """Twenty sentences. Each has a noun of its own, and the last a tag of its own."""
    sentences = [f"the\tD\ncat{i}\tN\nsleeps\tV\n" for i in range(19)]
    path = tmp_path / "tagged.tsv"
    path.write_text("\n".join([*sentences, "the\tD\ncat19\tRARE\nsleeps\tV\n"]), encoding="utf-8")
    return path
