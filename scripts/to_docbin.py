"""python scripts/to_docbin.py FILE_OR_URL OUTPUT

`spacy project assets` cannot do the download: it keeps a stale file when the URL changes, and
exits with 0 when it fails.
"""

import sys
from pathlib import Path
from urllib.request import urlretrieve

import spacy_lowres

# On Windows, `spacy project` leaves the quotes around an argument.
source, output = (argument.strip('"') for argument in sys.argv[1:])
try:
    if "://" in source:
        Path("assets").mkdir(exist_ok=True)
        source, _ = urlretrieve(source, Path("assets", source.rpartition("/")[2]))
    spacy_lowres.write(spacy_lowres.read(source), output)
except (OSError, spacy_lowres.LowresError) as error:
    sys.exit(f"Could not convert {source}:\n{error}")
