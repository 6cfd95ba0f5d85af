"""An ELAN document's tiers, and the annotations that stand under each other."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from ...core.errors import CorpusError, Fault
from ...core.words import BLANK
from ..xml.files import text_of

ASSOCIATION, SUBDIVISION = "Symbolic_Association", "Symbolic_Subdivision"
TIME_SUBDIVISION = "Time_Subdivision"
ID, START, END = "ANNOTATION_ID", "TIME_SLOT_REF1", "TIME_SLOT_REF2"
REF, PREVIOUS = "ANNOTATION_REF", "PREVIOUS_ANNOTATION"


@dataclass(eq=False)
class Tier:
    """A <TIER>. `constraint` is how its annotations relate to its parent's."""

    element: Any
    constraint: str
    parent: "Tier | None" = None
    children: list["Tier"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.element.get("TIER_ID", BLANK)

    @property
    def type_name(self) -> str:
        return self.element.get("LINGUISTIC_TYPE_REF", BLANK)

    @property
    def speaker(self) -> str:
        own = self.element.get("PARTICIPANT", BLANK).strip() or self.name.partition("@")[2]
        return own or (self.parent.speaker if self.parent else BLANK)

    @property
    def unit(self) -> "Tier":
        """The tier that makes the sentences, words or morphemes which this one labels."""
        return self.parent.unit if self.parent and self.constraint == ASSOCIATION else self

    def family(self) -> list["Tier"]:
        """This tier and all below it, the nearest first."""
        found = [self]
        for tier in found:
            found += tier.children
        return found

    def annotations(self) -> list[Any]:
        return self.element.findall("ANNOTATION/*")

    def texts(self) -> list[str]:
        return list(filter(None, map(text_of, self.annotations())))


class Document:
    """An <ANNOTATION_DOCUMENT>. `name` is its file's, for messages."""

    def __init__(self, root: Any, name: str) -> None:
        self.root, self.name = root, name
        if root.tag != "ANNOTATION_DOCUMENT":
            raise self.error(root, "this is not an ELAN file: it has no <ANNOTATION_DOCUMENT>")
        slots = root.iterfind("TIME_ORDER/TIME_SLOT")
        self.slots = {slot.get("TIME_SLOT_ID"): slot for slot in slots}
        self.annotations: dict[str, Any] = {}
        self.tiers: dict[str, Tier] = {}
        self._groups: dict[Tier, dict[Any, list[Any]]] = {}
        types = {e.get("LINGUISTIC_TYPE_ID"): e for e in root.iterchildren("LINGUISTIC_TYPE")}
        for element in root.iterchildren("TIER"):
            kind = types.get(element.get("LINGUISTIC_TYPE_REF"), {})
            tier = Tier(element, kind.get("CONSTRAINTS", BLANK))
            if self.tiers.setdefault(tier.name, tier) is not tier:
                raise self.error(element, f"a second tier is named {tier.name!r}")
            for annotation in tier.annotations():
                if self.annotations.setdefault(annotation.get(ID), annotation) is not annotation:
                    raise self.error(annotation, f"the id {annotation.get(ID)!r} is used twice")
        for tier in self.tiers.values():
            if parent := self.tiers.get(tier.element.get("PARENT_REF")):
                tier.parent = parent
                parent.children.append(tier)
        self.roots = [tier for tier in self.tiers.values() if not tier.element.get("PARENT_REF")]
        attached = {tier for top in self.roots for tier in top.family()}
        for tier in self.tiers.values():
            if tier not in attached:
                raise self.error(tier.element, f"the tier {tier.name!r} is under no top tier")

    def error(self, element: Any, cause: str) -> CorpusError:
        return CorpusError([Fault(self.name, element.sourceline or 1, cause)])

    def tier_of(self, annotation: Any) -> Tier:
        return self.tiers[annotation.getparent().getparent().get("TIER_ID", BLANK)]

    def time(self, annotation: Any, side: str) -> int | None:
        """The `START` or `END` in milliseconds, or None if it is not aligned."""
        owner = self.annotations.get(annotation.get(REF))
        if owner is not None and self.tier_of(owner) is self.tier_of(annotation).parent:
            return self.time(owner, side)
        if (slot := self.slots.get(annotation.get(side))) is None:
            raise self.error(annotation, "the annotation's time slot is not in the file")
        value = slot.get("TIME_VALUE")
        if value is not None and not (value.isascii() and value.isdigit() and len(value) < 20):
            raise self.error(slot, f"a time must be a number of milliseconds, found {value!r}")
        return None if value is None else int(value)

    def under(self, annotation: Any, tier: Tier) -> list[Any]:
        """A tier's annotations that belong to one on the same tier or above it, in order."""
        if self.tier_of(annotation) is tier:
            return [annotation]
        owners = self.under(annotation, tier.parent) if tier.parent else []
        return [child for owner in owners for child in self.children(owner, tier)]

    def texts(self, annotation: Any, tier: Tier | None) -> list[str]:
        """The texts of those annotations, without the blank ones."""
        return list(filter(None, map(text_of, self.under(annotation, tier)))) if tier else []

    def children(self, owner: Any, tier: Tier) -> list[Any]:
        """Like `under`, for an annotation of the tier's parent. Editing keeps the list current."""
        if tier not in self._groups:
            is_timed = tier.element.find("ANNOTATION/ALIGNABLE_ANNOTATION") is not None
            self._groups[tier] = self._by_time(tier) if is_timed else self._by_reference(tier)
        return self._groups[tier].setdefault(owner, [])

    def _stray(self, annotation: Any) -> CorpusError:
        tier = self.tier_of(annotation)
        parent = tier.element.get("PARENT_REF")
        return self.error(
            annotation, f"the annotation on {tier.name!r} is under none of {parent!r}"
        )

    def _by_reference(self, tier: Tier) -> dict[Any, list[Any]]:
        groups = defaultdict(list)
        for annotation in tier.annotations():
            owner = self.annotations.get(annotation.get(REF))
            if owner is None or self.tier_of(owner) is not tier.parent:
                raise self._stray(annotation)
            groups[owner].append(annotation)
        return {owner: _in_order(group) for owner, group in groups.items()}

    def _by_time(self, tier: Tier) -> dict[Any, list[Any]]:
        """Annotations share time slots with their owner and each other, or lie within its time."""
        owners = tier.parent.annotations() if tier.parent else []
        waiting = {annotation.get(START): annotation for annotation in tier.annotations()}
        groups: dict[Any, list[Any]] = defaultdict(list)

        def follow(owner: Any, slot: str) -> None:
            while slot != owner.get(END) and slot in waiting:
                groups[owner].append(annotation := waiting.pop(slot))
                slot = annotation.get(END)
                if self.time(annotation, END) is not None and tier.constraint != TIME_SUBDIVISION:
                    break
                if self.time(annotation, END) == self.time(owner, END) is not None:
                    break

        for owner in owners:
            follow(owner, owner.get(START))
        timed = self._by_start(owners)
        for start, annotation in self._by_start(list(waiting.values())):
            if place := bisect_right(timed, start, key=lambda pair: pair[0]):
                follow(timed[place - 1][1], annotation.get(START))
        placed = {annotation for group in groups.values() for annotation in group}
        for annotation in tier.annotations():
            if annotation not in placed:
                raise self._stray(annotation)
        return groups

    def _by_start(self, annotations: list[Any]) -> list[tuple[int, Any]]:
        pairs = [
            (time, each) for each in annotations if (time := self.time(each, START)) is not None
        ]
        return sorted(pairs, key=lambda pair: pair[0])


def _in_order(group: list[Any]) -> list[Any]:
    """Each annotation names the one before it. If the chain is broken, the file's order counts."""
    following = {annotation.get(PREVIOUS): annotation for annotation in group}
    chain, last = [], None
    while last in following:
        chain.append(following.pop(last))
        last = chain[-1].get(ID)
    return chain if len(chain) == len(group) else group
