"""How training reports what it is doing."""

import logging
from collections.abc import Iterable
from typing import TypeVar

from tqdm.auto import tqdm

Item = TypeVar("Item")

logger = logging.getLogger("spacy_lowres")


def track(items: Iterable[Item], description: str) -> Iterable[Item]:
    """Show a bar in a terminal or a notebook, and log one line elsewhere."""
    bar = tqdm(items, desc=description, disable=None, leave=False)
    if bar.disable:
        logger.info("  %s", description)
    return bar
