"""How training reports what it is doing."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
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


@contextmanager
def errors_only() -> Iterator[None]:
    """Log nothing less than an error."""
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)
