"""The orthography of a component in model format 1, which did not save one."""

from pathlib import Path

from ..orthography.orthography import Orthography
from ..storage import state_from_bytes


def orthography_of_tagger(file: Path) -> Orthography | None:
    """From the known words of a tagger in the pipeline that a component's file is part of."""
    pipeline = file.parent.parent
    files = pipeline.glob(f"*/{file.name}") if (pipeline / "config.cfg").is_file() else [file]
    # The smallest first, so that a pretrained encoder's weights are not read for nothing.
    for other in sorted(files, key=lambda other: (other.stat().st_size, other)):
        fitted = state_from_bytes(other.read_bytes(), str(other)).get("fitted") or {}
        if fitted.get("known_words"):
            return Orthography.of_vocabulary(fitted["known_words"])
    return None
