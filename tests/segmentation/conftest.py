import re

import pytest

from spacy_lowres.segmentation.spacing import GoldToken


@pytest.fixture(scope="session")
def corpus():
    """Reads sentences such as `del=de+el mar|.`, where `|` joins tokens and `~` is a space."""

    def token(text, separator):
        form, _, words = text.replace("~", " ").partition("=")
        return GoldToken(form, tuple(words.split("+")) if words else (form,), separator != "|")

    def parse(*sentences):
        return [[token(*pair) for pair in re.findall("([^ |]+)([ |]?)", s)] for s in sentences]

    return parse
