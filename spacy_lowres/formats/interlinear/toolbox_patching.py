"""Change the tiers of a Toolbox bundle, so that they read back and little else changes."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from ..losses import Losses
from ..morphemes import GAP, replace_part, with_gaps
from .toolbox_layout import Lines, NewTier, by_order, in_columns
from .toolbox_record import ALIGNED_ROLES, UNKNOWN, AlignedBundle, fields_of

_DOTTED = "the spaces in some glosses or morphemes, which became dots"


def patched_bundle(
    lines: Sequence[str],
    bundle: AlignedBundle,
    cells: Mapping[str, list[str]],
    layout: Mapping[str, Any],
    losses: Losses,
) -> list[str] | None:
    """The bundle's lines with these cells for each role, or None if it has them already.

    lines: the block that the bundle's fields were read from.
    """
    tiers = {}
    for role, new in cells.items():
        if bundle.cells[role] is None:
            if any(map(with_gaps, new)):
                marker = bundle.markers[role]
                losses.add(
                    f"new cells for lines of \\{marker} that do not line up with their words"
                )
        elif (tier := _new_tier(bundle, role, new)).changed:
            tiers[role] = tier
    if not tiers:
        return None
    wanted = {role: bundle.values(role) for role in ALIGNED_ROLES}
    best: tuple[int, list[str], bool] | None = None
    for changes, written in _attempts(bundle, tiers, layout):
        patched = _applied(lines, bundle, changes)
        wanted |= {role: list(map(with_gaps, tier.cells)) for role, tier in written.items()}
        n_misread = _n_misread(AlignedBundle(fields_of(list(enumerate(patched))), layout), wanted)
        if best is None or n_misread < best[0]:
            best = n_misread, patched, any(written[r].cells != tiers[r].cells for r in tiers)
        if not n_misread:
            break
    assert best
    n_misread, patched, is_dotted = best
    losses.add(*[_DOTTED] * is_dotted)
    losses.add(*["some cells that Toolbox text cannot spell, such as *"] * bool(n_misread))
    return patched


def _new_tier(bundle: AlignedBundle, role: str, cells: list[str]) -> NewTier:
    written, is_empty = bundle.written(role), not bundle.items(role, bundle.ruler)
    changed = {
        i
        for i, (new, old) in enumerate(zip(cells, bundle.read(role), strict=True))
        if new != old and (is_empty or with_gaps(new) != old)
    }
    for i in changed:
        written[i] = replace_part(cells[i], GAP, UNKNOWN)
    return NewTier(written, changed)


def _attempts(
    bundle: AlignedBundle, tiers: Mapping[str, NewTier], layout: Mapping[str, Any]
) -> Iterator[tuple[Lines, Mapping[str, NewTier]]]:
    """Ways to write the tiers, from the one that changes least, each with the cells it wrote."""
    n_cut = len(bundle.cut_tiers) if bundle.morpheme_columns else 0
    has_tiers = any(bundle.items(role, bundle.ruler) for role in ALIGNED_ROLES)
    is_aligned = layout["is_aligned"] or (bundle.is_aligned and has_tiers)
    dotted = {role: _dotted(tier) for role, tier in tiers.items()}
    if is_aligned and bundle.n_misaligned(bundle.ruler) <= n_cut:
        yield in_columns(bundle, tiers), tiers
    else:
        for attempt in (dotted, _with_all_tiers(bundle, dotted)):
            yield by_order(bundle, attempt), attempt
    for attempt in (_with_all_tiers(bundle, tiers), _with_all_tiers(bundle, dotted)):
        for by_morpheme in (True, False):
            yield in_columns(bundle, attempt, by_morpheme=by_morpheme), attempt


def _dotted(tier: NewTier) -> NewTier:
    cells = (c.replace(" ", ".") if i in tier.changed else c for i, c in enumerate(tier.cells))
    return tier._replace(cells=list(cells))


def _with_all_tiers(bundle: AlignedBundle, tiers: Mapping[str, NewTier]) -> dict[str, NewTier]:
    """The tiers with every cell to be laid out anew, in those that did not change too."""
    roles = (role for role in ALIGNED_ROLES if any(bundle.cells[role] or ()))
    cells = {role: bundle.written(role) for role in roles}
    cells |= {role: tier.cells for role, tier in tiers.items()}
    return {role: NewTier(own, range(len(own))) for role, own in cells.items()}


def _applied(lines: Sequence[str], bundle: AlignedBundle, changes: Lines) -> list[str]:
    """The bundle's lines after the changes. A new tier follows those that usually precede it."""
    first, last = bundle.fields[0], bundle.fields[-1]
    slots = {i: [lines[i]] for i in range(first.start, last.end)}
    for field in bundle.fields:
        if field in changes:
            slots |= {i: [] for i in range(field.start, field.end)}
            slots[field.start] = [changes[field]]
    end = first.end
    for role in ALIGNED_ROLES:
        if tier := bundle.tier(role):
            end = max(end, tier.end)
        elif role in changes:
            slots[end - 1].append(changes[role])
    return list(chain.from_iterable(slots.values()))


def _n_misread(bundle: AlignedBundle, wanted: Mapping[str, list[str] | None]) -> int:
    n_misread = 0
    for role, cells in wanted.items():
        if cells is not None and (found := bundle.values(role)) != cells:
            n_misread += sum(map(str.__ne__, found, cells)) if found else len(cells) + 1
    return n_misread
