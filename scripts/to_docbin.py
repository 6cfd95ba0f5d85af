"""Convert a file or a download to a DocBin.

`spacy project assets` cannot do the download: it keeps a stale file when the URL changes, and
exits with 0 when it fails.
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path
from urllib.request import urlretrieve

import spacy_lowres

SAMPLE = Path(__file__).resolve().parent.parent / "corpus" / "train.conllu"


def language_of(source: str) -> str:
    if Path(source).resolve() == SAMPLE:
        return "id"
    treebank = re.fullmatch(r"([a-z]{2,3})_\w+-ud-\w+\.conllu", Path(source).name)
    return treebank[1] if treebank else "xx"


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("source", help="A file or a URL.")
parser.add_argument("output")
parser.add_argument("--lang", help="A code or `auto`, to note beside the output for train.py.")
options = parser.parse_args()
# On Windows, `spacy project` leaves the quotes around an argument.
source, output = options.source.strip('"'), options.output.strip('"')
try:
    # A download is not kept, so that no later one can replace a copy that has been corrected.
    with tempfile.TemporaryDirectory() as folder:
        file = source
        if "://" in source:
            file, _ = urlretrieve(source, Path(folder, source.rpartition("/")[2]))
        # The project makes its DocBins anew on each run, but never from themselves.
        if Path(file).resolve() != Path(output).resolve():
            spacy_lowres.convert(file, output, force=True)
except (OSError, spacy_lowres.LowresError) as error:
    sys.exit(f"Could not convert {source}:\n{error}")
if options.lang:
    language = language_of(source) if options.lang == "auto" else options.lang
    Path(output).with_suffix(".lang").write_text(language, encoding="utf-8")
