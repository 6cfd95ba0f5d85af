import pytest
from spacy.cli import app
from typer.testing import CliRunner

import spacy_lowres.cli  # noqa: F401


@pytest.fixture
def run():
    def run(*arguments):
        return CliRunner().invoke(app, ["lowres", *map(str, arguments)], catch_exceptions=False)

    return run


@pytest.fixture
def conllu(tmp_path):
    """Save sentences whose words are `form/upos/head/label`, or any first part of that."""

    def save(name, *sentences):
        lines = []
        for sentence in sentences:
            for number, word in enumerate(sentence.split(), 1):
                form, upos, head, label = [*word.split("/"), *"___"][:4]
                lines.append(f"{number}\t{form}\t_\t{upos}\t_\t_\t{head}\t{label}\t_\t_")
            lines.append("")
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join([*lines, ""]), encoding="utf-8")
        return path

    return save
