"""Change the cells of ELAN's words, and touch nothing that has not changed."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any

from ...core.words import BLANK
from ...glossing.tiers import MARKS, UNKNOWN_GLOSS, line_up
from ..losses import Losses
from ..majority import most
from ..morphemes import MISFIT_TAGS
from .elan_document import ASSOCIATION, SUBDIVISION, Tier
from .elan_editing import Editor
from .elan_roles import NEW_NAMES, Roles, morph_tier, sentence_tier
from .elan_utterances import CELL_ROLES, Utterance, morph_cells, morphs_of
from .flextext_morphs import MORPH_TIERS, morphs_from

# The role of the tier that a new tier goes under. The others go under the sentences.
_PARENTS = {
    **dict.fromkeys(("morphemes", "wordgloss", "wordtag", "whole"), "word"),
    **dict.fromkeys(("gloss", "tag"), "morphemes"),
}
_DIVIDING = ("word", "morphemes", "note")


class Patcher:
    """Writes cells on a speaker's tiers, and adds the tiers that are missing."""

    def __init__(self, editor: Editor, utterances: Sequence[Utterance], losses: Losses) -> None:
        self.editor, self._losses = editor, losses
        self._repeated = _repeated_marks(editor, utterances)

    def tier(self, roles: Roles, role: str) -> Tier:
        if role not in roles:
            if role in _PARENTS:
                parent = self.tier(roles, _PARENTS[role])
            else:
                parent = roles["text"] if role == "word" else sentence_tier(roles)
            constraint = SUBDIVISION if role in _DIVIDING else ASSOCIATION
            roles[role] = self.editor.add_tier(NEW_NAMES[role], parent, constraint, parent.speaker)
        return roles[role]

    def set(self, above: Any, roles: Roles, role: str, text: str) -> None:
        """Set the text of one role under a sentence, a word or a morpheme."""
        if text or role in roles:
            self.editor.set_text(above, self.tier(roles, role), text)

    def add_parts(self, above: Any, roles: Roles, role: str, texts: Sequence[str]) -> list[Any]:
        """Give a sentence that has no words or no notes an annotation for each of these."""
        unit = self.tier(roles, role).unit
        blank = self.editor.under(above, unit)
        parts = self.editor.divide(above, unit, blank + [None] * (len(texts) - len(blank)))
        for part, text in zip(parts, texts, strict=False):
            self.set(part, roles, role, text)
        return parts[: len(texts)]

    def update_word(
        self, word: Any, roles: Roles, old: Mapping[str, str], new: Mapping[str, str]
    ) -> None:
        changed = [name for name in CELL_ROLES if new[name] != old[name]]
        for name in changed:
            if new[name]:
                self.tier(roles, CELL_ROLES[name])
        by_morph = morph_cells(roles)
        if any(name in by_morph for name in changed):
            cells = {name: new[name] * (name in by_morph) for name in MORPH_TIERS}
            self._set_morphs(word, roles, cells, changed)
        for name in changed:
            if name not in by_morph:
                self.set(word, roles, CELL_ROLES[name], new[name])

    def _set_morphs(
        self, word: Any, roles: Roles, cells: Mapping[str, str], changed: Sequence[str]
    ) -> None:
        morphemes, glosses, tags = cells.values()
        old, unit = morphs_of(self.editor, word, roles), morph_tier(roles)
        assert unit
        filled = [element for element, typed in old.items() if any(typed)]
        written = set(changed)
        is_cut = len(filled) > 1 and morphemes and "morphemes" not in changed
        if is_cut and glosses and not line_up(morphemes, glosses):
            self._losses.add("glosses that do not have a part for each of their word's morphemes")
            glosses, written = BLANK, written - {"morpheme_glosses"}
        morphs = self._typed(morphemes, glosses, tags)
        if tags and not any(tag for _, _, tag in morphs):
            self._losses.add(MISFIT_TAGS)
            written.discard("morpheme_tags")
        if len(morphs) == len(filled) or (is_cut and morphs):
            elements = filled
            if "morphemes" in changed and not morphemes:  # The glosses now carry the marks.
                written.add("morpheme_glosses")
        else:
            written.update(name for i, name in enumerate(MORPH_TIERS) if any(m[i] for m in morphs))
            left_over, elements = self._recut(word, unit, old, morphs)
            for element in left_over:
                for name in morph_cells(roles):
                    self.set(element, roles, CELL_ROLES[name], BLANK)
                self.editor.remove_if_empty(element)
        for element, morph in zip(elements, morphs, strict=False):
            before = old.get(element, [BLANK] * len(morph))
            for name, was, text in zip(MORPH_TIERS, before, morph, strict=True):
                # A gloss or tag that has only other marks stays as it was typed.
                has_marks = name == "morphemes" or not morphemes
                if name in written and (has_marks or text.strip(MARKS) != was.strip(MARKS)):
                    self.set(element, roles, CELL_ROLES[name], text)

    def _typed(self, morphemes: str, glosses: str, tags: str) -> list[list[str]]:
        """Each morpheme's form, gloss and tag, with their marks."""
        typed = []
        for morph in morphs_from(morphemes or glosses, glosses, tags, BLANK):
            form, gloss, tag = morph.txt, morph.gls, morph.msa
            if not morphemes:
                # A hyphen goes without saying, but other marks must stand on the glosses.
                is_plain = "-" not in self._repeated and morph.type != "infix"
                form, gloss = BLANK, form.strip("-") if is_plain else form
            elif gloss:
                gloss = self._marked(gloss, form)
            if not (form or gloss or tag):  # It must still hold its place.
                form, gloss = (UNKNOWN_GLOSS, BLANK) if morphemes else (BLANK, UNKNOWN_GLOSS)
            typed.append([form, gloss, tag])
        return typed

    def _marked(self, gloss: str, form: str) -> str:
        before, after = (mark * (mark in self._repeated) for mark in (form[:1], form[-1:]))
        return before + gloss.removeprefix(before).removesuffix(after) + after

    def _recut(
        self, word: Any, unit: Tier, old: Mapping[Any, list[str]], morphs: Sequence[list[str]]
    ) -> tuple[list[Any], list[Any]]:
        """Return the annotations that are left over, and one for each of the new morphemes.

        A morpheme that stays keeps its annotation, and so what other tiers have under it.
        """
        elements = list(old)
        before, after = (
            [typed[0].strip(MARKS) for typed in each] for each in (old.values(), morphs)
        )
        parts: list[Any] = []
        left_over = []
        for _, i, j, k, m in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
            parts += elements[i:j] + [None] * ((m - k) - (j - i))
            left_over += elements[i + m - k : j]
        divided = self.editor.divide(word, unit, parts)
        return left_over, [element for element in divided if element not in left_over]


def _repeated_marks(editor: Editor, utterances: Sequence[Utterance]) -> list[str]:
    """The marks of morphemes that the file's glosses repeat, as in `=si` over `=DS`."""
    votes = defaultdict(list)
    for _, roles, words in utterances:
        for word in (word.element for word in words if word.element is not None):
            for form, gloss, _ in morphs_of(editor, word, roles).values():
                for side in (0, -1) if form and gloss else ():
                    votes[form[side]].append(gloss[side] == form[side])
    return [mark for mark in MARKS if most(votes[mark])]
