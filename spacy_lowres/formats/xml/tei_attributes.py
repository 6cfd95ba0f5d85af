"""Which attributes of a TEI word hold its tags, features and lemma."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from ...core.errors import LowresError
from ...core.words import BLANK, NO_FEATURES, commonest
from ...tagging.tagset import FEATS
from ..losses import Losses
from ..morphemes import join_morphemes
from ..roles import NOTHING, named_roles
from ..sentence import one_line
from .files import check_xml_text
from .tei_markup import pointers
from .tei_units import TeiWord

# Where a text keeps its analyses. It is saved in each sentence's `source`, so it is plain JSON.
#   tag, lemma: the names of the attributes that hold them.
#   msd: what that attribute holds: "feats", "xpos", or None if it is itself the tag.
#   has_upos_in_msd, has_xpos: whether most tagged words have that as a second tag.
#   pointer: the prefix of the values of `ana`.
#   has_plain_features: whether the features are like `nom.sg`, and not like `Case=Nom`.
#   marks_blank_xpos: whether to write `XPOS=_`, so that a lone UPOS is read back as a UPOS.
AttributeScheme = Mapping[str, Any]

NEW_SCHEME = {"tag": "pos", "lemma": "lemma", "msd": "feats", "has_upos_in_msd": False}

_MENOTA_TAG = "{http://www.menota.org/ns/1.0}msa"
_TAG_ATTRIBUTES = ("pos", "ana", "ctag", "c5", _MENOTA_TAG, "msd", "type")
_LEMMA_ATTRIBUTES = ("lemma", "hw")
# The items of `msd`, in the order in which converters from CoNLL-U write them.
_UPOS, _FEATS, _SPACING, _XPOS = _ITEMS = ("UPosTag=", "=", "SpaceAfter=", "XPOS=")
_PREFIXES = {prefix[:-1].lower(): prefix for prefix in (_UPOS, _SPACING, _XPOS)}
_POINTER_PREFIX = re.compile(r"#|[a-z][a-z0-9+.-]*:|")
# An attribute on no more than this share of the analysed words is taken for a mistake.
_STRAY_SHARE = 0.1
# A share of the words that is this near to a half is no clear majority or minority.
_MARGIN = 0.05


def named_attributes(option: str | None, root: Any) -> dict[str, str]:
    """The attributes that `--columns` names, with their prefixes looked up."""
    named = named_roles(option, ("tag", "lemma", "xpos", "feats"))
    of_msd = [named[role] for role in ("xpos", "feats") if role in named]
    if of_msd not in ([], ["msd"]):
        raise LowresError("For TEI, --columns takes xpos=msd or feats=msd, and no other attribute.")
    for role, name in named.items():
        match = re.fullmatch(r"(?:(\w+):)?([^\W\d][\w.-]*)", name)
        if name == NOTHING or not match or (match[1] and match[1] not in root.nsmap):
            raise LowresError("For TEI, --columns names attributes, as in tag=ana,lemma=norm.")
        named[role] = f"{{{root.nsmap[match[1]]}}}{match[2]}" if match[1] else name
    return named


def find_scheme(
    words: Sequence[TeiWord], named: Mapping[str, str], path: Path
) -> AttributeScheme | None:
    """Work out a text's scheme from what most of its words have. None if none is analysed.

    named: the attributes that the user has chosen, by role. Where in doubt, an error asks for them.
    """
    rows = [word.attributes for word in words]
    wanted = {*_TAG_ATTRIBUTES, *_LEMMA_ATTRIBUTES, *named.values()}
    present = wanted & set().union(*rows)
    counts = Counter({key: _n_filled(rows, key) for key in present})
    for word in words:
        if word.elements and len(word.elements[0]):
            parts = word.elements[0].iterchildren("{*}m", "{*}w")
            counts.update({key for part in parts for key in part.attrib} - word.attributes.keys())
    if not any(counts[key] for key in wanted):
        return None
    msds = [_msd_items(row.get("msd", BLANK)) for row in rows]
    # An `msd` like `Case=Nom` is features. A plain one, like `Ncmsn`, may be a tag.
    n_keyed = sum("=" in row.get("msd", BLANK) for row in rows)
    n_plain = counts["msd"] - n_keyed
    counts["msd"] = n_plain if n_plain > n_keyed and "feats" not in named else 0
    n_upos = sum(_UPOS in items for items in msds)
    n_words = sum(bool(word.elements) for word in words)
    tag = named.get("tag") or _tag_attribute(counts, n_words, n_upos, path)
    pairs = zip(rows, msds, strict=True)
    n_tagged = sum(
        tag in row or _UPOS in items or _XPOS in items or "=" not in row.get("msd", "=")
        for row, items in pairs
    )
    half = max(n_tagged, counts[tag]) / 2
    is_second_tag = tag != "msd" and ("xpos" in named or counts["msd"] > half)
    if named.get("tag") != "msd" and named.keys().isdisjoint(("xpos", "feats")):
        is_mixed = _is_about_half(n_plain, n_plain + n_keyed) and n_plain >= half - 1
        if is_mixed or (tag != "msd" and _is_about_half(counts["msd"], 2 * half)):
            role = "xpos" if counts[tag] and tag != "msd" else "tag"
            raise LowresError(
                f"{path}: the attribute msd may hold a tag or features. Choose with --columns "
                f"{role}=msd or --columns feats=msd."
            )
    return {
        "tag": tag,
        "lemma": named.get("lemma") or _choose("lemma", _LEMMA_ATTRIBUTES, counts, path),
        "msd": None if tag == "msd" else "xpos" if is_second_tag else "feats",
        "has_upos_in_msd": tag != "msd" and n_upos > half,
        "has_xpos": is_second_tag
        or (tag != "msd" and sum(_XPOS in items for items in msds) > half),
        "pointer": _usual_prefix([row["ana"] for row in rows if row.get("ana")]),
        "has_plain_features": n_plain > n_keyed,
    }


def default_scheme(named: Mapping[str, str]) -> AttributeScheme:
    """The scheme for a file that has no analyses yet."""
    attributes = {role: named.get(role, NEW_SCHEME[role]) for role in ("tag", "lemma")}
    msd = "xpos" if "xpos" in named else "feats"
    return NEW_SCHEME | attributes | {"msd": msd, "has_xpos": "xpos" in named}


def _n_filled(rows: Sequence[Mapping[str, str]], key: str) -> int:
    return len([row for row in rows if key in row and row[key].strip("_ ")])


def _is_about_half(count: int, total: float) -> bool:
    """Whether a count is too near to half to decide on. A single word is taken for a mistake."""
    return count > 1 and (count == total // 2 or abs(count / total - 0.5) < _MARGIN)


def _tag_attribute(counts: Counter[str], n_words: int, n_upos: int, path: Path) -> str:
    """Choose the tag's attribute. `type` has many uses, so it counts only if most words have it."""
    n_typed = counts["type"]
    others = (key for key in _TAG_ATTRIBUTES if key != "type")
    used = Counter({key: counts[key] for key in others if counts[key] > _STRAY_SHARE * n_upos})
    is_usual = 2 * n_typed > n_words
    if not used and _is_about_half(n_typed, n_words):
        raise LowresError(
            f"{path}: about half of the words have a type, which may be their tag. Choose with "
            "--columns tag=type, or --columns tag=pos if it is not."
        )
    if is_usual and n_typed > 1 and used == {"pos": 1}:
        raise _in_doubt("tag", ["pos", "type"], path)
    if is_usual and used["pos"] <= 1:
        used["type"] = n_typed
    return _choose("tag", _TAG_ATTRIBUTES, used, path)


def _choose(role: str, names: Sequence[str], counts: Counter[str], path: Path) -> str:
    """Choose a role's attribute: the first of `names`, unless another is twice as common.

    Close counts raise an error, so that editing one word cannot silently change the choice.
    """
    standard, most = names[0], max(counts[name] for name in names)
    if not most or 2 * counts[standard] > most:
        return standard
    used = [name for name in names if 2 * counts[name] >= most]
    is_slip = counts[standard] <= max(_STRAY_SHARE * most, 1 if most > 3 else 0)
    if not is_slip and standard not in used:
        used.insert(0, standard)
    if len(used) > 1:
        raise _in_doubt(role, used, path)
    return used[0]


def _in_doubt(role: str, attributes: Sequence[str], path: Path) -> LowresError:
    names = ["me:msa" if name == _MENOTA_TAG else name for name in attributes]
    return LowresError(
        f"{path}: the attributes {' and '.join(names)} may each hold the {role}. Choose one, "
        f"as in --columns {role}={names[0]}."
    )


def _usual_prefix(values: Sequence[str]) -> str:
    """The prefix of most pointers. Tags such as `n:sg` and `v:past` only look like pointers."""
    prefixes = list(map(pointer_prefix, values))
    usual = commonest(prefixes, "#")
    return usual if usual == "#" or 2 * prefixes.count(usual) > len(prefixes) else BLANK


def pointer_prefix(value: str) -> str:
    """What a pointer starts with: `#`, a prefix such as `mte:`, or a blank."""
    match = _POINTER_PREFIX.match(value.strip())
    return match[0] if match else BLANK


@lru_cache(maxsize=4096)
def _msd_items(msd: str) -> Mapping[str, str]:
    """The values in an `msd`, by their prefixes in `_ITEMS`. All the features are one value."""
    items: dict[str, str] = {}
    last = _FEATS
    for item in one_line(msd).split("|") if msd else ():
        key, has_value, value = item.partition("=")
        if has_value and key.lower() in _PREFIXES:
            last = _PREFIXES[key.lower()]
            items[last] = value
        elif item not in (BLANK, "_"):
            last = last if last == _XPOS and not has_value else _FEATS  # An XPOS may have bars.
            items[last] = f"{items[last]}|{item}" if last in items else item
    return items


def _places(scheme: AttributeScheme, items: Mapping[str, str], has_tag: bool) -> dict[str, str]:
    """The attribute, or the item of `msd`, that holds each of a word's cells.

    What the word itself has overrides the scheme. A word with only one tag has the cell `tag`
    instead of `upos` and `xpos`.
    """
    tag, places = scheme["tag"], {"lemma": scheme["lemma"]}
    if scheme["msd"] == "xpos":
        return places | {"upos": tag, "xpos": "msd"}
    if scheme["msd"] is None:
        return places | {"tag": tag}
    places["feats"] = _FEATS
    has_xpos = _XPOS in items
    if _UPOS in items or (scheme["has_upos_in_msd"] and not (has_xpos and has_tag)):
        is_item = has_xpos or (scheme["has_xpos"] and not has_tag)
        return places | {"upos": _UPOS, "xpos": _XPOS if is_item else tag}
    if has_xpos or scheme["has_xpos"]:
        return places | {"upos": tag, "xpos": _XPOS}
    return places | {"tag": tag}


def _tag_value(attributes: Any, attribute: str, element: Any) -> str:
    """The tag in a word's attribute, or else the tags of its parts joined."""
    tag = attributes.get(attribute, BLANK)
    tag = " ".join(pointers(tag)) if attribute == "ana" else one_line(tag)
    if tag or element is None or not len(element):
        return BLANK if tag == "_" else tag
    parts = element.iterchildren("{*}m", "{*}w")
    return join_morphemes(_tag_value(part, attribute, part) for part in parts)


def _read(
    word: TeiWord, scheme: AttributeScheme
) -> tuple[dict[str, str], dict[str, str], Mapping[str, str]]:
    """A word's cells, their places, and the items of its `msd`."""
    attributes = word.attributes
    items = _msd_items(attributes.get("msd", BLANK))
    places = _places(scheme, items, scheme["tag"] in attributes)
    cells = {}
    for name, place in places.items():
        if place in _ITEMS:
            value = items.get(place, BLANK)
            cells[name] = BLANK if value == "_" else value.replace(r"\p", "|")
        elif name == "lemma":
            cells[name] = one_line(attributes.get(place, BLANK))
        else:
            cells[name] = _tag_value(attributes, place, word.elements[0] if word.elements else None)
    return cells, places, items


def read_cells(word: TeiWord, scheme: AttributeScheme) -> dict[str, str]:
    return _read(word, scheme)[0]


def has_one_tag(scheme: AttributeScheme) -> bool:
    return not (scheme["has_xpos"] or scheme["has_upos_in_msd"])


def write_cells(
    word: TeiWord,
    values: Mapping[str, str],
    scheme: AttributeScheme,
    losses: Losses,
    *,
    erases: bool = True,
) -> None:
    """Set the attributes whose cells have changed. If `erases`, a blank removes an old value."""
    cells, places, items = _read(word, scheme)
    feats = BLANK if values["feats"] == NO_FEATURES else values["feats"]
    if feats and feats != cells.get("feats"):
        fits = FEATS.fullmatch(feats) or scheme.get("has_plain_features")
        if not fits or "feats" not in cells:
            losses.add("feats")
            feats = cells.get("feats", BLANK)
    new_items = {}
    for name, place in places.items():
        new = feats if name == "feats" else values[name]
        if new == cells[name] or not (new or erases):
            continue
        if place in _ITEMS:
            new_items[place] = new if name == "feats" else new.replace("|", r"\p")
        else:
            word.set(place, check_xml_text(_as_pointers(new, scheme) if place == "ana" else new))
    if scheme.get("marks_blank_xpos") and values["upos"] and not values["xpos"]:
        new_items[_XPOS] = "_"
    if new_items:
        items = {**items, **new_items}
        filled = (key for key in _ITEMS if items.get(key))
        msd = "|".join(items[key] if key == _FEATS else key + items[key] for key in filled)
        word.set("msd", check_xml_text(msd))


def _as_pointers(tag: str, scheme: AttributeScheme) -> str:
    prefix = scheme.get("pointer", "#")
    return " ".join(part if ":" in pointer_prefix(part) else prefix + part for part in tag.split())
