"""python scripts/package.py MODEL FOLDER NAME VERSION

`spacy package --build wheel`, but in this environment: an isolated build needs the network.
"""

import subprocess
import sys
from pathlib import Path

from spacy.cli.package import package
from spacy.util import get_model_meta

model, folder, name, version = sys.argv[1:]
package(Path(model), Path(folder), name=name, version=version, create_sdist=False, force=True)
source = Path(folder, f"{get_model_meta(model)['lang']}_{name}-{version}")
build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--quiet"]
subprocess.run([*build, "--outdir", folder, source], check=True)
