"""The `lexicon` setting of the taggers, the encoder and the glosser."""

from pathlib import Path

from ...core.errors import LowresError
from ...core.storage import State
from ...tagging.lexicon import Analyser, Lexicon
from .lexicon import load_lexicon

# Either the path of a file, whose entries are saved with the model, or a function.
LexiconSetting = str | Analyser | None


def open_lexicon(setting: LexiconSetting | Lexicon) -> Lexicon | None:
    if setting is None or isinstance(setting, Lexicon):
        return setting
    if isinstance(setting, str):
        return load_lexicon(Path(setting))
    if not callable(setting):
        raise LowresError(f"`lexicon` must be a file's name or a function, not {setting!r}.")
    return Lexicon(setting)


def lexicon_state(lexicon: Lexicon | None) -> State:
    """The entry that saves the lexicon in a component's state, if there is a lexicon."""
    return {"lexicon": lexicon.state()} if lexicon else {}


def saved_lexicon(state: State, setting: LexiconSetting) -> Lexicon | None:
    return Lexicon.from_state(state["lexicon"], setting) if "lexicon" in state else None
