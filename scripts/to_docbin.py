"""python scripts/to_docbin.py FILE_OR_URL OUTPUT

`spacy project assets` cannot do the download: it keeps a stale file when the URL changes, and
exits with 0 when it fails.
"""

import sys
import tempfile
from pathlib import Path
from urllib.request import urlretrieve

import spacy_lowres

# On Windows, `spacy project` leaves the quotes around an argument.
source, output = (argument.strip('"') for argument in sys.argv[1:])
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
