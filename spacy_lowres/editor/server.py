"""The web application: a thin shell around a `Session`, for one person on their own machine."""

import secrets
from collections.abc import Callable
from functools import partial
from inspect import signature
from pathlib import Path
from typing import Any

from flask import Blueprint, Flask, Response, abort, g, request, send_from_directory
from flask.typing import ResponseReturnValue

from ..core.errors import LowresError
from ..core.progress import collected_warnings
from .corpus import Step
from .edits import TreeError
from .files import ChangedElsewhere
from .listing import Listing
from .session import Session
from .views import sentence_view, status_view

HOST = "127.0.0.1"

_PAGE = Path(__file__).with_name("page")
# Windows may have other types on record for these, with which a browser would refuse them.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_MAX_REQUEST_BYTES = 100_000
_ACTIONS: dict[str, Callable[..., Step]] = {
    action.__name__: action
    for action in (
        *(Session.set_cell, Session.clear_cell, Session.release, Session.accept, Session.save),
        *(Session.split_word, Session.join_words, Session.split_sentence, Session.join_sentences),
    )
}


def create_app(session: Session, listing: Listing, token: str) -> Flask:
    """Serve the page and its data under `/TOKEN/`."""
    app = Flask(__name__, static_folder=None)
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=_MAX_REQUEST_BYTES)

    @app.url_value_preprocessor
    def take_token(endpoint: str | None, values: dict[str, Any] | None) -> None:
        g.token = (values or {}).pop("token", "")

    @app.before_request
    def refuse_strangers() -> None:
        is_own_origin = request.origin in (None, f"http://{request.host}")
        if not (secrets.compare_digest(g.token.encode(), token.encode()) and is_own_origin):
            abort(403, "Open the address that `spacy lowres review` printed.")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.get("/<token>/")
    @app.get("/<token>/<name>")
    def page(name: str = "index.html") -> Response:
        return send_from_directory(
            _PAGE, name, mimetype=_TYPES.get(Path(name).suffix) or abort(404)
        )

    @app.errorhandler(LowresError)
    @app.errorhandler(OSError)
    def explain(error: Exception) -> ResponseReturnValue:
        remedy = error.remedy if isinstance(error, TreeError) else []
        status = 409 if isinstance(error, ChangedElsewhere) else 422
        return {"message": str(error), "remedy": remedy}, status

    app.register_blueprint(_api(session, listing), url_prefix="/<token>/api")
    return app


def _sent(name: str, kind: Any) -> Any:
    """A value in the request's JSON."""
    if not isinstance(body := request.get_json(), dict) or type(body.get(name)) is not kind:
        abort(400, f"The request needs {name!r}.")
    return body[name]


def _api(session: Session, listing: Listing) -> Blueprint:
    api, corpus = Blueprint("api", __name__), session.corpus
    steps: list[Step] = []

    def take(make_step: Callable[[], Step]) -> dict[str, Any]:
        with collected_warnings() as warnings:  # The person is watching the page, not the terminal.
            steps.append(step := make_step())
        view = sentence_view(session, corpus.position(step.new[0].key))
        return {"step": len(steps) - 1, "sentence": view, "warning": " ".join(warnings)}

    @api.get("/status")
    def status() -> dict[str, Any]:
        with session.lock:
            return status_view(session, listing)

    @api.get("/sentences")
    def sentences() -> list:
        with session.lock:
            by_doubt = request.args.get("order") == "doubt"
            return listing.rows(request.args.get("query", ""), by_doubt=by_doubt)

    @api.get("/sentences/<int:position>")
    def sentence(position: int) -> dict[str, Any]:
        with session.lock:
            return sentence_view(session, position)

    @api.post("/choices")
    def choices() -> dict[str, Any]:
        with session.lock:
            entry = session.entry(_sent("key", int), _sent("generation", int))
            likely, others = session.choices(entry, _sent("layer", str), _sent("word", int))
            return {"likely": likely, "others": others}

    @api.post("/actions/<name>")
    def act(name: str) -> dict[str, Any]:
        action = _ACTIONS.get(name) or abort(404)
        _, _, *parameters = signature(action).parameters.values()
        arguments = {own.name: _sent(own.name, own.annotation) for own in parameters}
        with session.lock:
            entry = session.entry(_sent("key", int), _sent("generation", int))
            return take(partial(action, session, entry, **arguments))

    @api.post("/steps/<int:number>/reverse")
    def reverse(number: int) -> dict[str, Any]:
        with session.lock:
            step = steps[number] if number < len(steps) else abort(404)
            return take(partial(corpus.reverse, step))

    @api.post("/layers")
    def show_layers() -> dict[str, Any]:
        with session.lock:
            session.show_layers(list(map(str, _sent("layers", list))))
            return {}

    @api.post("/reload")
    def reload() -> dict[str, Any]:
        with session.lock:
            return {"dropped": corpus.reload()}

    @api.post("/retrain")
    def retrain() -> dict[str, Any]:
        with session.lock:
            session.retrain(_sent("is_sure", bool))
            return {}

    return api
