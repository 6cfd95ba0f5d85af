"""Start Chromium, for the tests, the benchmark and the screenshot of the review page."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, sync_playwright

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def chromium_path() -> str | None:
    """The browser that `SPACY_LOWRES_CHROMIUM` names, or else one on the PATH."""
    return os.environ.get("SPACY_LOWRES_CHROMIUM") or next(
        filter(None, map(shutil.which, _NAMES)), None
    )


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=_OFFLINE)
        yield browser
        browser.close()
