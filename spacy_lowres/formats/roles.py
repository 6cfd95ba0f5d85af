"""The `columns` option: which column, tier or attribute holds what."""

from collections.abc import Collection

from ..core.errors import LowresError, check_choice

NOTHING = "-"


def named_roles(
    option: str | None, roles: Collection[str], *, flag: str = "--columns"
) -> dict[str, str]:
    """Parse `word=Kata,tag=C` into a dict. In `word,-,tag`, the names are positions from 1."""
    named: dict[str, str] = {}
    for position, item in enumerate(option.split(",") if option else (), 1):
        role, has_name, name = (part.strip() for part in item.partition("="))
        if role in (NOTHING, "_", "") and not has_name:
            continue
        check_choice(f"entry of {flag}", role := role.lower(), roles)
        if role in named:
            raise LowresError(f"{flag} names the {role} twice.")
        named[role] = name if has_name else str(position)
    return named
