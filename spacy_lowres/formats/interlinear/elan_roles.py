"""Which of an ELAN file's tiers holds what, for each speaker."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from ...core.errors import LowresError
from ...core.words import BLANK
from ..majority import most
from ..roles import NOTHING, named_roles
from .elan_document import ASSOCIATION, SUBDIVISION, TIME_SUBDIVISION, Document, Tier

# One speaker's tier for each role.
Roles = dict[str, Tier]

# The name of a new tier for each role.
NEW_NAMES = {
    "sentence": "ref",
    "text": "text",
    "translation": "translation",
    "note": "note",
    "word": "word",
    "wordgloss": "word-gloss",
    "wordtag": "word-pos",
    "whole": "whole",
    "morphemes": "morph",
    "gloss": "gloss",
    "tag": "pos",
}
_OF_SENTENCES = ("sentence", "text", "translation", "note")
# The words that tiers' names usually have. The first kind that fits counts.
_USUAL = {
    "sentence": "ref id segnum",
    "note": "note notes nt comment comments",
    "gloss": "gloss glosses gls gl ge wg glosa glosas glose gloses",
    "tag": "pos ps msa wps tag tags category",
    "translation": "translation translations ft fte traducción traduccion traduction tradução "
    "english spanish español french français portuguese português russian indonesian",
    "whole": "whole",
    "other": "cf hn type types title lit phone phones phoneme phonemes syllable syllables",
    "morphemes": "morph morphs morpheme morphemes mb morfema morfemas morphème morphèmes",
    "word": "word words wd token tokens palabra palabras mot mots",
    "text": "text tx txt transcription transcript transcripción utterance utterances orthography "
    "orth sentence phrase",
}
_KINDS = {kind: names.split() for kind, names in _USUAL.items()}
# ELAN names the tiers of a FieldWorks text as in `A_word-gls-en`.
_LANGUAGE = re.compile(r"(-(?:txt|gls|pos|msa|cf|hn|lit|note|segnum|title))-.*")


def _terms(name: str) -> set[str]:
    name = _LANGUAGE.sub(r"\1", name.partition("@")[0])
    return set(re.findall(r"[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _kind_of_name(name: str) -> str:
    terms = _terms(name)
    return next((kind for kind, usual in _KINDS.items() if terms.intersection(usual)), BLANK)


def _kind(tier: Tier) -> str:
    """What a tier's name suggests, or else its type's. Types such as `word-item` say nothing."""
    by_type = BLANK if "item" in _terms(tier.type_name) else _kind_of_name(tier.type_name)
    return _kind_of_name(tier.name.removeprefix(f"{tier.speaker}_")) or by_type


def _rarity(tier: Tier) -> int:
    """How late its name comes among the usual ones, so that `Gloss` is taken before `Glosa`."""
    usual, terms = _KINDS.get(_kind(tier), []), _terms(tier.name)
    return next((i for i, name in enumerate(usual) if name in terms), len(usual))


def is_named_for_words(tier: Tier) -> bool:
    return bool(_terms(tier.name) & {*_KINDS["word"], "wg", "wps"})


def is_translation(tier: Tier) -> bool:
    """For a tier of sentences. FieldWorks calls a phrase's translation its `gls`."""
    return _kind(tier) == "translation" or "gls" in _terms(tier.name)


def _has_ids(tier: Tier) -> bool:
    return _kind(tier) == "sentence" or most(
        " " not in text and text[-1].isdigit() and not text[:-1].isalpha() for text in tier.texts()
    )


def _has_words(tier: Tier) -> bool:
    is_division = tier.constraint in (SUBDIVISION, TIME_SUBDIVISION)
    may_be = is_division and _kind(tier) in (BLANK, "text", "morphemes") and not _has_ids(tier)
    return may_be and most(" " not in text for text in tier.texts())


def _divides(tier: Tier) -> bool:
    return tier.parent is not None and tier.constraint != ASSOCIATION


def sentence_tier(roles: Roles) -> Tier:
    """The tier that has an annotation for each sentence."""
    return ((roles["word"].unit.parent if "word" in roles else None) or roles["text"]).unit


def morph_tier(roles: Roles) -> Tier | None:
    """The tier that has an annotation for each morpheme, unless a word's are all in one."""
    unit = roles["morphemes"].unit if "morphemes" in roles else None
    return None if unit is roles["word"].unit else unit


def sentence_tiers(roles: Roles) -> list[Tier]:
    """The tiers that belong to whole sentences."""
    of_words = roles["word"].unit.family() if "word" in roles else []
    return [tier for tier in sentence_tier(roles).family() if tier not in of_words]


def find_roles(document: Document, option: str | None) -> list[Roles]:
    """The roles under each top tier that holds speech. `option` is that of `--columns`."""
    return _Finder(document, named_roles(option, NEW_NAMES)).speakers()


class _Finder:
    def __init__(self, document: Document, names: Mapping[str, str]) -> None:
        self._document = document
        self._unwanted = {role for role, name in names.items() if name == NOTHING}
        self._named = {
            role: self._tiers_named(name) for role, name in names.items() if name != NOTHING
        }
        self._taken = [tier for tiers in self._named.values() for tier in tiers]

    def _error(self, problem: str, example: str = "text=tx,word=words") -> LowresError:
        lines = [
            f"{'  ' * depth}{tier.name} ({len(tier.texts())} filled)"
            for depth, tier in _outline(self._document.roots, 1)
        ]
        return LowresError(
            f"{self._document.name}: {problem} Name the tiers by their roles, as in --columns "
            f"{example}. Join several speakers' tiers with +. The file's tiers are:\n"
            + ("\n".join(lines) or "  none")
        )

    def _tiers_named(self, names: str) -> list[Tier]:
        """`tx` also names `tx@A` and `A_tx`, and `Ana+Juan` names two tiers."""
        found = []
        for name in [names] if names in self._document.tiers else names.split("+"):
            fits = [
                tier
                for tier in self._document.tiers.values()
                if name in (tier.name, tier.name.partition("@")[0])
                or tier.name == f"{tier.speaker}_{name}"
            ]
            if not fits:
                raise self._error(f"no tier is named {name!r}.")
            found += fits
        return found

    def speakers(self) -> list[Roles]:
        found = [roles for top in self._document.roots if (roles := self._speech(top))]
        if chosen := [*self._named.get("word", ()), *self._named.get("text", ())]:
            found = [roles for roles in found if any(tier in chosen for tier in roles.values())]
        else:
            found = self._likeliest(found)
        if not found:
            raise self._error("no tier seems to hold a transcript or words.")
        for roles in found:
            self._add_sentence_roles(roles)
            if "word" in roles:
                self._add_word_roles(roles)
        for role, tiers in self._named.items():
            if not any(roles.get(role) in tiers for roles in found):
                owner = "transcript" if role in _OF_SENTENCES else "tier of words"
                raise self._error(
                    f"{tiers[0].name!r} cannot have the role {role}, since it has another or is "
                    f"not under the {owner}."
                )
        return found

    def _pick(
        self, roles: Roles, role: str, possible: Collection[Tier], likely: Iterable[Tier]
    ) -> None:
        """Give a role to the possible tier named for it, or else to a likely one."""
        if role in self._unwanted or role in roles:
            return
        tiers = [tier for tier in self._named.get(role, ()) if tier in possible]
        tiers = tiers or [tier for tier in likely if tier not in self._taken]
        if tiers := [tier for tier in tiers if tier not in roles.values()]:
            # A few cells more or less must not change the tier that is read.
            sizes = {tier: len(tier.texts()) for tier in tiers}
            filled = (tier for tier in tiers if 2 * sizes[tier] >= max(sizes.values()))
            roles[role] = min(filled, key=_rarity)

    def _speech(self, top: Tier) -> Roles:
        """The tiers of words and of the transcript under a top tier, if it has either."""
        roles: Roles = {}
        family = top.family()
        possible = [tier for tier in family if _divides(tier.unit)]
        words = [tier for tier in possible if _divides(tier) and _kind(tier) == "word"]
        words = words or list(filter(_has_words, possible))
        words = [t for t in words if not any(t in other.family()[1:] for other in words)]
        words = [tier for tier in words if tier.texts()] or words[:1]
        if len(words) > 1 and "word" not in {*self._named, *self._unwanted}:
            raise self._doubt(words, "word", "words")
        self._pick(roles, "word", possible, words)
        if "word" in roles:
            family = [tier for tier in sentence_tiers(roles) if tier.unit is sentence_tier(roles)]
        texts = [
            tier
            for tier in family
            if _kind(tier) in (BLANK, "text", "word") and tier.texts() and not _has_ids(tier)
        ]
        # Beside the words, a tier with no usual name is more likely a translation.
        unnamed = [tier for tier in texts if "word" not in roles or roles["word"] in tier.family()]
        self._pick(
            roles, "text", family, [t for t in texts if _kind(t) == "text"][:1] or unnamed[:1]
        )
        return roles

    def _doubt(self, tiers: list[Tier], role: str, content: str) -> LowresError:
        first, second = (tier.name for tier in tiers[:2])
        return self._error(
            f"both {first!r} and {second!r} may hold the {content}.", f'"{role}={first}"'
        )

    def _likeliest(self, found: list[Roles]) -> list[Roles]:
        """Leave out the top tiers that hold something other than a speaker's speech."""

        def rank(roles: Roles) -> int:
            return 2 if "word" in roles else _kind(roles["text"]) == "text"

        types = {sentence_tier(roles).type_name for roles in found if rank(roles)}
        by_speaker = defaultdict(list)
        for roles in found:
            speaker = sentence_tier(roles).speaker
            if rank(roles) or not types or (speaker and sentence_tier(roles).type_name in types):
                by_speaker[speaker].append(roles)
        kept = []
        for rivals in by_speaker.values():
            best = [roles for roles in rivals if rank(roles) == max(map(rank, rivals))]
            if len(best) > 1 and "word" not in best[0]:
                raise self._doubt([roles["text"] for roles in best], "text", "transcript")
            kept += best
        return kept

    def _add_sentence_roles(self, roles: Roles) -> None:
        tiers, own = sentence_tiers(roles), sentence_tier(roles)
        ids = [tier for tier in tiers if _kind(tier) == "sentence"] or filter(_has_ids, [own])
        self._pick(roles, "sentence", tiers, ids)
        self._pick(roles, "translation", tiers, filter(is_translation, tiers))
        self._pick(roles, "note", tiers, (tier for tier in tiers if _kind(tier) == "note"))

    def _add_word_roles(self, roles: Roles) -> None:
        tiers = roles["word"].unit.family()[1:]

        def of_kind(among: Iterable[Tier], *kinds: str) -> list[Tier]:
            return [tier for tier in among if _kind(tier) in kinds]

        # A tier that is called after the morphemes is a better guess than one of their type.
        morphemes = [tier for tier in of_kind(tiers, "morphemes") if _kind_of_name(tier.name)]
        divisions = of_kind(filter(_divides, tiers), "morphemes", BLANK)
        self._pick(roles, "morphemes", tiers, morphemes or divisions)
        if morphs := morph_tier(roles):
            of_morphs = [t for t in tiers if t in morphs.family() or _divides(t)]
        else:
            of_morphs = tiers if "morphemes" in roles else []
        of_morphs = [tier for tier in of_morphs if not is_named_for_words(tier)]
        of_words = [t for t in tiers if t not in of_morphs and t.unit is not morphs]
        for prefix, among in (("", of_morphs), ("word", of_words)):
            glosses = of_kind(among, "gloss") or of_kind(among, "translation")
            self._pick(roles, prefix + "gloss", tiers, glosses)
            self._pick(roles, prefix + "tag", tiers, of_kind(among, "tag"))
        self._pick(roles, "whole", tiers, of_kind(tiers, "whole"))


def _outline(tiers: Iterable[Tier], depth: int) -> Iterable[tuple[int, Tier]]:
    for tier in tiers:
        yield depth, tier
        yield from _outline(tier.children, depth + 1)
