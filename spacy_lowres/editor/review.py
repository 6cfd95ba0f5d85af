"""`review`: correct a corpus in the browser, with a model's help."""

import logging
import secrets
import socket
import threading
import webbrowser
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Unpack

from spacy.language import Language
from waitress import create_server
from waitress.wasyncore import close_all

from ..core.errors import LowresError
from ..core.loading import load_model, model_path
from ..core.progress import logger
from ..core.read_options import ReadOptions
from ..documents.corpus import PathLike, items_of
from .corpus import Corpus
from .listing import Listing
from .raw_text import untrained_pipeline
from .retraining import TrainingSettings
from .server import HOST, create_app
from .session import Session


def review(
    source: PathLike,
    model: Language | PathLike | None = None,
    *,
    corpus: PathLike | Iterable[PathLike] = (),
    save_model: PathLike | None = None,
    preset: str | None = None,
    output: PathLike | None = None,
    port: int = 0,
    browser: bool = True,
    **reading: Unpack[ReadOptions],
) -> None:
    """Serve a page on which to correct `source`, print its address, and return after Ctrl-C.

    source: a corpus file, raw text, or a folder of either. Accepted sentences are saved in it.
    corpus: more files or folders for retraining to learn from.
    save_model: the folder for each retrained model. By default it is not saved.
    preset: what to retrain with. By default it goes on from `model`, or is `accurate`.
    output: a new corpus to save in instead. Raw text needs one, in CoNLL-U.
    port: by default any that is free.
    reading: for the source. Of these, only `encoding` and `skip_invalid` apply to `corpus`.
    """
    with _listening(port) as listener:
        nlp = None if model is None else load_model(model)
        earlier = model.path if isinstance(model, Language) else model and model_path(model)
        training = TrainingSettings.checked(
            [Path(str(path)) for path in items_of(corpus)],
            ReadOptions(
                encoding=reading.get("encoding"), skip_invalid=reading.get("skip_invalid", False)
            ),
            Path(earlier) if earlier else None,
            preset,
            Path(save_model) if save_model else None,
        )
        target = Path(output) if output else None
        opened = Corpus(Path(source), target, reading, nlp or untrained_pipeline())
        with serving(Session(opened, nlp, training), listener) as address:
            print(f"Review at {address}\nPress Ctrl-C to stop.", flush=True)
            if browser:
                threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
            with suppress(KeyboardInterrupt):
                while True:  # On Windows, only a wait with an end can be interrupted.
                    threading.Event().wait(1)
    if edited := [str(i) for i, entry in enumerate(opened.entries, 1) if entry.is_edited]:
        logger.warning("These sentences had edits that were not saved: %s", ", ".join(edited))


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        raise LowresError(f"Cannot listen on port {port}: {error.strerror}.") from error


@contextmanager
def serving(session: Session, listener: socket.socket | None = None) -> Iterator[str]:
    """Serve a session from another thread, and yield the page's address."""
    token, listing, listener = (
        secrets.token_urlsafe(24),
        Listing(session),
        listener or _listening(0),
    )
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # Requests may well have to wait.
    connections: dict = {}
    server = create_server(create_app(session, listing, token), connections, sockets=[listener])
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    listing.rank_in_background()
    try:
        yield f"http://{HOST}:{listener.getsockname()[1]}/{token}/"
    finally:
        listing.stop()
        session.retraining.stop()
        server.task_dispatcher.shutdown(timeout=60)  # A save that has begun is finished.
        # Only the server's own thread may close its connections.
        server.trigger.pull_trigger(lambda: close_all(connections))
        thread.join()
