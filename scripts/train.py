"""python scripts/train.py DOCBIN OPTION...

`spacy lowres train`, with the language that to_docbin.py noted beside the DocBin. A project's
variables cannot hold a value that one of its steps has worked out.
"""

import sys
from pathlib import Path

from spacy_lowres.cli import app

corpus, *options = sys.argv[1:]
note = Path(corpus).with_suffix(".lang")
language = ["--lang", note.read_text(encoding="utf-8")] if note.exists() else []
app(["train", corpus, *language, *options], prog_name="spacy lowres")
