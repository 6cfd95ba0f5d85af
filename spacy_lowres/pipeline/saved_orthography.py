"""Rebuild the orthography of a component in model format 1, which did not save one.

Only that format's taggers list their corpus's words. They are read from disk and not taken from
the loaded pipeline, so that a parser predicts the same when `spacy.load` excludes the tagger.
"""

from contextlib import suppress
from pathlib import Path

from ..core.config_paths import saved_factories
from ..core.errors import LowresError
from ..core.orthography import Orthography
from ..core.storage import State, state_from_bytes


def orthography_of_tagger(fitted: State, file: Path | None) -> Orthography | None:
    """Build it from the component's own known words, or those of a tagger saved beside it."""
    words = fitted.get("known_words") or (file and _known_words_beside(file))
    return Orthography.of_vocabulary(words) if words else None


def _known_words_beside(file: Path) -> list[str]:
    pipeline = file.parent.parent
    names = saved_factories(pipeline)
    if file.parent.name not in names:
        return []
    others = [pipeline / name / file.name for name in names if name != file.parent.name]
    # The smallest first, so that a pretrained encoder's weights are not read for nothing.
    for other in sorted(filter(Path.is_file, others), key=lambda path: (path.stat().st_size, path)):
        with suppress(LowresError):  # A damaged component is reported only if it is loaded.
            fitted = state_from_bytes(other.read_bytes(), str(other)).get("fitted") or {}
            if fitted.get("known_words"):
                return fitted["known_words"]
    return []
