"""Which layer goes on which tier of a Toolbox output, and what each word's cell is there."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from ...core.words import BLANK
from ...glossing.tiers import line_up
from ..morphemes import MISFIT_TAGS, fill_gaps, has_parts, with_gaps
from ..sentence import Sentence
from ..spooled_corpus import SpooledCorpus
from .toolbox_record import ALIGNED_ROLES, TAG_ROLES, UNKNOWN, AlignedBundle, layers_of

_SPACES = re.compile("[ \xa0\t\r\n]+")


class TierPlan:
    """The tiers of one output. What a tier means depends on which others the file has.

    markers: the markers of the tiers that the Toolbox sources have.
    """

    def __init__(self, corpus: SpooledCorpus) -> None:
        self._corpus, layers = corpus, corpus.layers
        self.markers: dict[str, str] = {}
        # The typed tags of words with morphemes, by whether they have parts and whether they fit.
        typed: Counter[tuple[bool, bool]] = Counter()
        for sentence in (each for each in corpus if each.format == "toolbox"):
            own = sentence.source["markers"]
            self.markers = {role: own[role] for role in ALIGNED_ROLES if role in own} | self.markers
            pairs = zip(sentence.source.get("tags", ()), sentence.values("morphemes"), strict=False)
            typed.update((has_parts(pair[0]), line_up(*pair)) for pair in pairs if all(pair))
        # Some tagsets have hyphens that do not stand for the boundaries of morphemes.
        self._joins_tags = typed[True, True] >= typed[True, False]
        self._has_joined_tags = typed[True, True] > typed[True, False] + typed[False, False]
        roles = set(self.markers) | ({"morphemes"} & layers)
        if "morpheme_tags" in layers:
            roles.add("wordtag")
        has_both = {"gloss", "morpheme_glosses"} <= layers
        self._shares_glosses = has_both and not corpus.has_two_glosses and "gloss" in roles
        self._shares_glosses &= "morphemes" in roles and "wordgloss" not in roles
        # The tier `gloss` is the morphemes' if there are morphemes, and otherwise the words'.
        if ("gloss" if "morphemes" in roles else "morpheme_glosses") in layers:
            roles |= set() if self._shares_glosses else {"wordgloss"}
        self._layers = layers_of(roles)
        # A tier that only shows what another one means is written even though it is empty.
        is_filled = {"wordgloss": "gloss" in layers, "wordtag": bool(layers & {"upos", "xpos"})}
        self._empty = {r for r in roles - self.markers.keys() if not is_filled.get(r, True)}

    def cells(self, sentence: Sentence) -> dict[str, list[str]]:
        """For each role, a cell for each of the sentence's words."""
        corpus = self._corpus
        cells = {
            role: corpus.tags(sentence) if name == "tag" else sentence.values(name)
            for role, name in self._layers.items()
        }
        if self._shares_glosses:
            cells["gloss"] = corpus.glosses(sentence)
        for role in cells.keys() & TAG_ROLES:
            if (dotted := [_SPACES.sub(".", tag) for tag in cells[role]]) != cells[role]:
                corpus.losses.add("the spaces in tags, which became dots")
                cells[role] = dotted
        return cells | {role: [UNKNOWN] * len(sentence) for role in self._empty}

    def fitted(
        self,
        cells: Mapping[str, list[str]],
        bundles: Sequence[AlignedBundle],
        source: Mapping[str, Any],
    ) -> dict[str, list[str]]:
        """The cells for a record that is patched, in which no tag that a person typed is lost."""
        role = "wordtag" if "wordtag" in source["markers"] else "tag"
        old = [tag for bundle in bundles for tag in bundle.written(role)]
        if "spare_markers" not in source:  # A Doc from an earlier release lacks some tiers.
            return {role: list(map(_kept, old, cells.get("wordtag", cells["tag"])))}
        if role == "wordtag":
            return {**cells, role: list(map(_kept, old, cells[role]))}
        rows = zip(old, cells["tag"], cells["morphemes"], strict=True)
        if "wordtag" not in cells:
            return {**cells, role: [self._fitted_tag(*row) for row in rows]}
        # The words gain a tier of their own, and tags that were typed for morphemes stay put.
        tags, own_tags = [], []
        for (typed, new, morphemes), own in zip(rows, cells["wordtag"], strict=True):
            stays = self._has_joined_tags and own == typed and line_up(typed, morphemes or typed)
            tags.append(fill_gaps(typed, new) if stays or UNKNOWN in typed else new)
            own_tags.append(BLANK if stays and has_parts(typed) else own)
        if not any(own_tags):
            own_tags = [UNKNOWN] * len(tags)
        return {**cells, "tag": tags, "wordtag": own_tags}

    def _fitted_tag(self, old: str, new: str, morphemes: str) -> str:
        is_joined = self._joins_tags and has_parts(new) and with_gaps(morphemes)
        if not old and is_joined and not line_up(new, morphemes):
            self._corpus.losses.add(MISFIT_TAGS)
            return re.sub("[^-=]+", UNKNOWN, morphemes)
        return _kept(old, new)


def _kept(old: str, new: str) -> str:
    """A partly tagged word is read as having no tag, so a new tag only fills its gaps."""
    return fill_gaps(old, new) if UNKNOWN in old else new
