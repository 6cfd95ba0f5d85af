"""Accept any language code, whether or not spaCy knows it."""

import re

from spacy.util import get_lang_class

from .errors import LowresError

NEUTRAL = "xx"
_CODE = re.compile("[A-Za-z][A-Za-z0-9_-]{1,34}")


def spacy_language(code: str) -> str:
    """The code of spaCy's class for a language, whatever its region or script, or else `xx`.

    spaCy finds the class before it imports any plugin, so a config that named an unknown language
    would load only where someone had registered it.
    """
    if not _CODE.fullmatch(code):
        raise LowresError(f"{code!r} is not a language code. Give one such as id, ug or ota.")
    try:
        return get_lang_class(re.split("[-_]", code)[0].lower()).lang or NEUTRAL
    except (ImportError, AttributeError):  # The code may name a spaCy module that is no language.
        return NEUTRAL
