import json
import re
import signal
import socket
import subprocess
import sys
import time
from urllib.request import Request, urlopen

import pytest
import spacy

from spacy_lowres import LowresError, read, review, train, write
from spacy_lowres.editor.listing import Listing
from spacy_lowres.editor.retraining import TrainingSettings
from spacy_lowres.editor.server import create_app


@pytest.fixture
def client(opened, treebank):
    session = opened(treebank)
    return create_app(session, Listing(session), "secret").test_client()


def test_the_page_needs_its_token_host_and_origin(client):
    with client.get("/secret/") as page:
        assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    assert client.get("/secret/api/status", headers={"Origin": "http://localhost"}).json["name"]
    for path in ("/", "/wrong/", "/wrong/main.js", "/é/api/status", "/api/status"):
        assert client.get(path).status_code == 403
    assert client.get("/secret/", headers={"Host": "example.org"}).status_code in (400, 403)
    for origin in ("http://example.org", "http://localhost:1", "null"):
        answer = client.post("/secret/api/reload", json={}, headers={"Origin": origin})
        assert answer.status_code == 403


@pytest.mark.parametrize("name", ["types.d.ts", "..%2fserver.py", "../server.py", "gold.conllu"])
def test_it_serves_no_other_file(client, name):
    assert client.get(f"/secret/{name}").status_code in (403, 404)


@pytest.mark.parametrize("change", [{"word": "0"}, {"word": -1}, {"layer": None}, {"key": -1}])
def test_a_malformed_edit_is_refused(client, change):
    view = client.get("/secret/api/sentences/0").json
    edit = view | {"layer": "upos", "word": 0, "value": "X", "make_room": False}
    assert 400 <= client.post("/secret/api/actions/set_cell", json=edit | change).status_code < 500
    assert client.post("/secret/api/actions/set_cell", json=edit).status_code == 200


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("ending", ["SIGKILL", "SIGINT"])
def test_an_accepted_sentence_outlives_the_command(treebank, ending):
    command = [sys.executable, "-m", "spacy", "lowres", "review", treebank, "--no-browser"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/\S{32}/", server.stdout.readline())[0]

            def ask(path, body=None):
                data, headers = (
                    body and json.dumps(body).encode(),
                    {"Content-Type": "application/json"},
                )
                with urlopen(Request(f"{address}api/{path}", data, headers)) as answer:
                    return json.load(answer)

            edit = {"layer": "upos", "word": 0, "value": "PROPN", "make_room": False}
            ask("actions/accept", ask("actions/set_cell", ask("sentences/0") | edit)["sentence"])
        finally:
            server.send_signal(getattr(signal, ending))
    assert "Ibu\t_\tPROPN" in treebank.read_text("utf-8")
    assert (server.returncode == 0) == (ending == "SIGINT")


def test_mistakes_are_refused_before_any_work(treebank, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for options, message in (
            ({"port": taken.getsockname()[1]}, "Cannot listen"),
            ({"save_model": tmp_path}, "not a spacy-lowres model"),
            ({"corpus": tmp_path / "missing.conllu"}, "does not exist"),
            ({"preset": "slow"}, "Unknown preset"),
        ):
            with pytest.raises(LowresError, match=message):
                review(treebank, browser=False, **options)


def retrained(session):
    session.retrain()
    while session.retraining.progress.state == "running":
        time.sleep(0.1)
    return session.retraining.progress


@pytest.mark.parametrize("name", ["neural", "papers"])
def test_a_model_does_not_give_way_unasked_to_one_that_learned_less(opened, conllu, saved, name):
    nlp, path = spacy.load(saved / name), conllu("a.conllu", "Ibu/NOUN tidur/VERB")
    session = opened(path, nlp, training=TrainingSettings(folder=path.with_name("model")))
    state, message, _ = retrained(session)
    assert (state, session.nlp, list(path.parent.iterdir())) == ("asking", nlp, [path])
    assert "only 1 sentence" in message


def test_retraining_learns_from_confirmed_cells_alone(opened, conllu, crf_config, tmp_path):
    def marked(path):
        guess = "1\tx\t_\tSYM\t_\t_\t_\t_\t_\tPredicted=upos:0.99\n\n"
        path.write_text(path.read_text("utf-8") + guess, "utf-8")
        return path

    earlier = train(conllu("old.conllu", "Ibu/PRON tidur/INTJ"), config=crf_config)
    earlier.to_disk(tmp_path / "model")
    path = marked(conllu("a.conllu", "Ibu/NOUN tidur/VERB", "Ayah pergi", "dan/CCONJ"))
    corpus = [path, marked(conllu("b.conllu", "di/ADP"))]
    training = TrainingSettings.checked(corpus, {}, tmp_path / "model", None, tmp_path / "new")
    session = opened(path, earlier, training=training)
    session.release(session.corpus.entries[2])
    retrained(session)
    assert "from 2 sentences" in session.retraining.progress.message
    for nlp in (session.nlp, spacy.load(tmp_path / "new")):
        assert set(nlp.get_pipe("crf_tagger").labels) == {"NOUN", "VERB", "ADP"}


def test_a_writers_warning_goes_to_the_page(opened, tmp_path, conllu, caplog):
    write(read(conllu("a.conllu", "Ibu tidur")), path := tmp_path / "a.flextext")
    session = opened(path)
    session.show_layers(["xpos"])
    session.set_cell(session.corpus.entries[0], "tag", 0, "n", False)
    client = create_app(session, Listing(session), "secret").test_client()
    version = {"key": session.corpus.entries[0].key, "generation": session.generation}
    caplog.clear()
    answer = client.post("/secret/api/actions/accept", json=version)
    assert "only if the word has a gloss" in answer.json["warning"]
    assert not caplog.records
