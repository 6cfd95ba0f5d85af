"""`spacy package --build wheel`, but in this environment: an isolated build needs the network.

The wheel requires spacy-lowres by its URL. By name alone, pip would look for it on an index.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import srsly
from spacy.cli.package import package
from spacy.util import get_model_meta, load_model, split_requirement

from spacy_lowres.core.installation import NAME, source_url
from spacy_lowres.evaluation.scores import PART_SEPARATOR


def has_pretrained_encoder(model: Path) -> bool:
    encoders = (getattr(pipe, "own_encoder", None) for _, pipe in load_model(model).components)
    return any(getattr(encoder, "transformer", None) for encoder in encoders)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", type=Path)
parser.add_argument("folder", type=Path)
parser.add_argument("name")
parser.add_argument("version")
parser.add_argument(
    "--source",
    default=source_url() or Path(__file__).resolve().parent.parent.as_uri(),
    help="The git URL or the path of spacy-lowres. By default, where this copy came from.",
)
parser.add_argument(
    "--scores", type=Path, help="What `evaluate --json` saved, for `performance` in meta.json."
)
options = parser.parse_args()
url = options.source if "://" in options.source else Path(options.source).resolve().as_uri()
extra = "[transformers]" if has_pretrained_encoder(options.model) else ""
meta = get_model_meta(options.model)
others = [line for line in meta.get("requirements", []) if split_requirement(line)[0] != NAME]
meta["requirements"] = [*others, f"{NAME}{extra} @ {url}"]
if options.scores:
    scores = srsly.read_json(options.scores).items()
    meta["performance"] = {key: score for key, score in scores if PART_SEPARATOR not in key}

options.folder.mkdir(parents=True, exist_ok=True)
with tempfile.TemporaryDirectory() as scratch:
    srsly.write_json(Path(scratch, "meta.json"), meta)
    package(
        options.model,
        options.folder,
        meta_path=Path(scratch, "meta.json"),
        name=options.name,
        version=options.version,
        create_sdist=False,
        force=True,
    )
source = options.folder / f"{meta['lang']}_{options.name}-{options.version}"
build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--quiet"]
subprocess.run([*build, "--outdir", options.folder, source], check=True)
