"""How to install this package. It is on no package index, so its name alone will not do."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import distributions
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from .errors import LowresError

NAME = "spacy-lowres"


def _origin() -> dict[str, Any]:
    """Where this copy was installed from, as the installer recorded it (PEP 610)."""
    # A checkout on the path shows up too, by the metadata left from building it, but has no record.
    records = (found.read_text("direct_url.json") for found in distributions(name=NAME))
    return json.loads(next(filter(None, records), "{}"))


def source_url() -> str | None:
    """The URL of the folder, wheel or git commit that this copy was installed from."""
    origin = _origin()
    url = origin.get("url")
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    return f"{url}#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else url


def install_advice(extra: str) -> str:
    """The command that adds an extra. Its quotes are double, since cmd.exe keeps single ones."""
    url = source_url()
    if not url:
        return f'pip install ".[{extra}]", in a clone of {NAME}'
    parts = urlsplit(url)
    if parts.scheme != "file" or parts.netloc or parts.fragment:
        return f'pip install "{NAME}[{extra}] @ {url}"'
    editable = "-e " if _origin().get("dir_info", {}).get("editable") else ""
    return f'pip install {editable}"{url2pathname(parts.path)}[{extra}]"'


@contextmanager
def needing_extra(extra: str, purpose: str) -> Iterator[None]:
    """If an import in this block fails, say how to install the extra that provides it."""
    try:
        yield
    except ImportError as error:
        raise LowresError(f"{purpose} needs an extra: {install_advice(extra)}") from error
