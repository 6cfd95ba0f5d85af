"""How long tasks report what they are doing."""

import logging
import threading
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


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Put this thread's warnings into a list, and not into the log."""
    messages, thread = list[str](), threading.get_ident()

    def passes(record: logging.LogRecord) -> bool:
        if is_collected := record.thread == thread and record.levelno == logging.WARNING:
            messages.append(record.getMessage())
        return not is_collected

    logger.addFilter(passes)
    try:
        yield messages
    finally:
        logger.removeFilter(passes)


def notice(description: str) -> AbstractContextManager:
    """Show a line in a terminal or a notebook while a task of unknown length goes on."""
    return tqdm(desc=description, bar_format="{desc}", disable=None, leave=False)
