"""How long tasks report what they are doing."""

import logging
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import TypeVar

from tqdm.auto import tqdm

Item = TypeVar("Item")

logger = logging.getLogger("spacy_lowres")


# Is told a task's description, and the share of it that is done.
Listener = Callable[[str, float], None]
listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def track(items: Collection[Item], description: str) -> Iterable[Item]:
    """Tell any `listener`, or else show a bar in a terminal or a notebook, or log one line."""
    if tell := listener.get():
        return _telling(tell, items, description)
    bar = tqdm(items, desc=description, disable=None, leave=False)
    if bar.disable:
        logger.info("  %s", description)
    return bar


def _telling(tell: Listener, items: Collection[Item], description: str) -> Iterator[Item]:
    for i, item in enumerate(items):
        tell(description, i / len(items))
        yield item


@contextmanager
def errors_only() -> Iterator[None]:
    """Log nothing less than an error."""
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)


def notice(description: str) -> AbstractContextManager:
    """Show a line in a terminal or a notebook while a task of unknown length goes on."""
    return tqdm(desc=description, bar_format="{desc}", disable=None, leave=False)
