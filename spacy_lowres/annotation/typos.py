"""Find tags that look like typos for other tags."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator

from ..tagging.tag_columns import UPOS

_SEPARATORS = re.compile(r"[-+=._:|/\s\u2010-\u2015\u2212]+")
# A tag that is one letter off another is a typo only if it is this rare, and this much rarer.
_MAX_COUNT = 3
_MIN_RATIO = 3
# Short tags differ by a letter on purpose: `Vt`, `Vi`.
_MIN_LENGTH, _MAX_LENGTH = 3, 100
# So do those of Universal Dependencies: `SCONJ`, `CCONJ`; `iobj`, `obj`.
_STANDARD = UPOS | {
    *("acl", "aux", "ccomp", "clf", "cop", "csubj", "dep", "det", "iobj", "nsubj", "obj", "obl"),
    *("amod", "nmod", "advcl", "advmod", "xcomp"),
}


def find_typos(counts: Counter[str]) -> Iterator[tuple[str, str]]:
    """Yield pairs of a tag and a commoner one that it may stand for.

    Either they differ only in letter case and separators (`N+ACC`, `N-ACC`), or they are one edit
    apart (`NUON`, `NOUN`) and the rarer has a part that no other tag has.
    """
    spellings: dict[str, str] = {}
    for tag, _ in counts.most_common():
        usual = spellings.setdefault(_normalized(tag), tag)
        if usual != tag:
            yield tag, usual

    parts = Counter(part for plain in spellings for part in set(plain.split("-")))
    # Two tags can be one edit apart only if deleting at most one character makes each the same.
    by_deletion = defaultdict(list)
    for plain in spellings:
        for shorter in _deletions(plain):
            by_deletion[shorter].append(plain)
    for plain, tag in spellings.items():
        is_new = any(parts[part] == 1 and len(part) >= _MIN_LENGTH for part in plain.split("-"))
        if is_new and tag not in _STANDARD and counts[tag] <= _MAX_COUNT:
            near = {other for shorter in _deletions(plain) for other in by_deletion[shorter]}
            others = [spellings[other] for other in sorted(near) if _is_one_edit(plain, other)]
            usual = max(others, key=counts.__getitem__, default=tag)
            if counts[usual] >= _MIN_RATIO * counts[tag]:
                yield tag, usual


def _normalized(tag: str) -> str:
    return _SEPARATORS.sub("-", unicodedata.normalize("NFKC", tag).casefold())


def _deletions(text: str) -> set[str]:
    if len(text) > _MAX_LENGTH:
        return set()
    return {text, *(text[:i] + text[i + 1 :] for i in range(len(text)))}


def _is_one_edit(one: str, other: str) -> bool:
    """For tags that share a deletion. A changed digit marks a person or class, so it is no typo."""
    if re.sub(r"\d", "", one) == re.sub(r"\d", "", other):
        return False
    if len(one) != len(other):
        return True
    at = [i for i, pair in enumerate(zip(one, other, strict=True)) if pair[0] != pair[1]]
    return len(at) == 1 or (at == [at[0], at[0] + 1] and sorted(one) == sorted(other))
