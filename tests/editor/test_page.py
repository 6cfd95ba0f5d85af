"""The page, in a real Chromium."""

import re
import time
from contextlib import ExitStack

import pytest
from browser import chromium, chromium_path
from playwright.sync_api import expect

from spacy_lowres import read
from spacy_lowres.editor.retraining import TrainingSettings
from spacy_lowres.editor.review import serving
from spacy_lowres.editor.session import Session

pytestmark = pytest.mark.skipif(not chromium_path(), reason="Chromium is not installed")
expect.set_options(timeout=30_000)
GUESS = re.compile(r"\bguess\b")


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, opened):
    """Serve a file and open its page, which must raise no error and ask no other server."""
    errors, addresses = [], []
    with ExitStack() as stack:

        def visit(path, nlp=None, width=1200, **options):
            address = stack.enter_context(serving(opened(path, nlp, **options)))
            context = stack.enter_context(
                browser.new_context(viewport={"width": width, "height": 800})
            )
            context.on("weberror", lambda error: errors.append(error.error))
            context.on("request", lambda r: addresses.append(r.url.startswith(address)))
            page = context.new_page()
            page.goto(address)
            expect(page.locator("#commands button").first).to_be_visible()
            return page

        yield visit
    assert not errors
    assert all(addresses)


def cell(page, layer, word):
    return page.locator(f'#grid .{layer}[data-word="{word}"]')


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def enter(page, layer, word, text):
    cell(page, layer, word).click()
    page.keyboard.type(text)
    press(page, "Enter")


def tags(path):
    return [[token.pos_ for token in doc] for doc in read(path)]


def test_the_keyboard_corrects_accepts_and_undoes(visit, unannotated, nlp):
    before, page = unannotated.read_bytes(), visit(unannotated, nlp)
    expect(cell(page, "upos", 0)).to_have_class(GUESS)
    press(page, "ArrowDown")
    page.keyboard.type("int")
    press(page, "Enter")
    expect(cell(page, "upos", 0)).to_have_text("INTJ")
    expect(cell(page, "upos", 0)).not_to_have_class(GUESS)
    expect(cell(page, "upos", 0)).to_be_focused()
    press(page, *["ArrowDown"] * 2, "End", "ArrowLeft", "0", "Enter")
    expect(cell(page, "deprel", 4)).to_have_text("root")
    expect(cell(page, "head", 1)).to_have_class(re.compile("changed"))
    expect(cell(page, "head", 1)).to_have_accessible_name(re.compile("Head of membeli.*was 0"))
    assert unannotated.read_bytes() == before
    press(page, "Control+Enter")
    expect(page.locator("#place")).to_have_text("Sentence 2")
    expect(page.locator("#counts")).to_contain_text("1 of 3")
    assert tags(unannotated)[0][0] == "INTJ"
    assert not any(tags(unannotated)[1])
    press(page, "Control+z")
    expect(page.locator("#state")).to_have_text("Edited, not saved")
    assert unannotated.read_bytes() == before
    press(page, "Control+y")
    expect(page.locator("#state")).to_have_text("Confirmed")
    press(page, "Alt+r")
    expect(cell(page, "upos", 0)).to_have_class(GUESS)


def test_the_mouse_sets_heads_and_is_told_of_a_cycle(visit, treebank):
    page = visit(treebank)
    cell(page, "form", 0).drag_to(cell(page, "form", 2))
    expect(cell(page, "head", 0)).to_have_text("3")
    cell(page, "head", 2).click()
    cell(page, "form", 0).click()
    expect(page.get_by_role("alert")).to_contain_text("cycle: “ikan” (3) → “Ibu” (1) → “ikan” (3)")
    page.get_by_role("button", name="Do it, and clear the head of “Ibu”").click()
    expect(page.locator("#grid .head")).to_have_text(["", "0", "1"])
    page.locator("#tree .label", has_text="obj").click()
    page.locator("#picker").get_by_role("option", name="nsubj").click()
    page.get_by_role("button", name="Accept").click()
    expect(page.locator("#news")).to_contain_text("Sentence 1 is saved")
    assert "3\tikan\t_\tNOUN\t_\t_\t1\tnsubj" in treebank.read_text("utf-8")


def test_raw_text_is_split_joined_and_searched(visit, tmp_path):
    (tmp_path / "a.txt").write_text("Ibunya tidur Ayah pergi. Adik makan.", "utf-8")
    page = visit(tmp_path / "a.txt", output=tmp_path / "a.conllu")
    press(page, "Alt+w", *["ArrowLeft"] * 3, "Space", "ArrowDown", "Enter")
    expect(page.locator("#grid .form bdi")).to_have_count(6)
    press(page, *["ArrowRight"] * 3, "Alt+k")
    expect(page.locator("#rows .text")).to_have_text(["Ibunya tidur", "Ayah pergi.", "Adik makan."])
    press(page, "Control+Enter")
    expect(page.locator("#place")).to_have_text("Sentence 2")
    assert "1-2\tIbunya" in (tmp_path / "a.conllu").read_text("utf-8")
    press(page, "Alt+l")
    expect(page.locator("#text")).to_have_text("Ayah pergi. Adik makan.")
    press(page, "Control+k")
    page.keyboard.type("nya")
    expect(page.locator("#rows .text")).to_have_text(["Ibunya tidur"])
    press(page, "Enter")
    expect(page.locator("#place")).to_have_text("Sentence 1")


def test_no_change_from_elsewhere_is_overwritten(visit, treebank):
    page = visit(treebank)
    other = page.context.new_page()
    other.goto(page.url)
    cell(other, "upos", 0).click()
    enter(page, "upos", 0, "PROPN")
    expect(cell(page, "upos", 0)).to_have_text("PROPN")
    other.keyboard.type("X")
    press(other, "Enter")
    expect(other.get_by_role("alert")).to_contain_text("another tab")
    expect(cell(other, "upos", 0)).to_have_text("PROPN")

    treebank.write_text(treebank.read_text("utf-8").replace("Ayah", "Bapak"), "utf-8")
    press(page, "Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    page.get_by_role("button", name="Reload it").click()
    expect(page.locator("#news")).to_have_text("Reloaded.")
    press(page, "Control+Enter")
    expect(page.locator("#text")).to_have_text("Bapak tidur")
    assert tags(treebank)[0][0] == "PROPN"


def test_a_failed_save_stays_in_sight(visit, treebank, monkeypatch):
    def full_disk(file):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("spacy_lowres.core.outputs.flush", full_disk)
    before, page = treebank.read_bytes(), visit(treebank)
    enter(page, "upos", 0, "X")
    press(page, "Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("Not saved.*No space left"))
    expect(page.locator("#state")).to_have_text("Edited, not saved")
    press(page, "PageDown")
    expect(page.locator("#place")).to_have_text("Sentence 2")
    expect(page.get_by_role("alert")).to_be_visible()
    assert treebank.read_bytes() == before
    assert list(treebank.parent.iterdir()) == [treebank]


def test_quick_keys_on_a_slow_server_land_where_they_were_meant(visit, treebank, monkeypatch):
    entry = Session.entry
    monkeypatch.setattr(Session, "entry", lambda *own: time.sleep(0.3) or entry(*own))
    before, page = treebank.read_bytes(), visit(treebank)
    page.keyboard.type("adj\n")
    press(page, "ArrowRight", "X", "Enter", "ArrowDown", "1", "Enter", "Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("cycle")
    expect(page.locator("#grid .upos")).to_have_text(["ADJ", "X", "NOUN"])
    page.wait_for_timeout(600)
    assert treebank.read_bytes() == before
    press(page, "Escape", "ArrowUp", "Control+Enter", "Control+Enter", "X", "Enter")
    expect(page.locator("#place")).to_have_text("Sentence 2")
    page.wait_for_timeout(600)
    expect(page.locator("#grid .upos")).to_have_text(["NOUN", "VERB"])


def test_corpus_text_stays_text(visit, tmp_path):
    markup, path = "<img/src=x><b>", tmp_path / "a.conllu"
    path.write_text(
        f"# text_en = {markup}\n1\t{markup}\t{markup}\t_\t_\t_\t0\t{markup}\t_\t_\n", "utf-8"
    )
    page = visit(path)
    cell(page, "lemma", 0).click()
    for selector in ("#text", "#translation", "#tree", "#rows", "#picker-options"):
        expect(page.locator(selector)).to_contain_text(markup)
    expect(page.locator("img, b")).to_have_count(0)


@pytest.mark.parametrize("cells", ["/X/1/dep", "/X"])
def test_a_long_right_to_left_sentence_fits_a_narrow_window(visit, conllu, cells):
    page = visit(conllu("a.conllu", "שָׁלוֹם/X " + f"עוֹלָם{cells} " * 99), width=380)
    first, second = (cell(page, "form", word).bounding_box() for word in (0, 1))
    assert first["x"] > second["x"]
    press(page, "ArrowLeft")
    expect(cell(page, "upos", 1)).to_be_focused()
    press(page, "End")
    expect(cell(page, "upos", 99)).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    if "dep" in cells:
        tip, word = (
            page.locator("#tree .tip").last.bounding_box(),
            cell(page, "form", 99).bounding_box(),
        )
        assert word["x"] < tip["x"] < word["x"] + word["width"]


def test_a_plain_editor_gains_a_model(visit, conllu):
    path = conllu("a.conllu", *["Ibu/NOUN tidur/VERB"] * 3, "Ibu tidur")
    page = visit(path, training=TrainingSettings(preset="avinesh2007"))
    expect(page.locator("#place")).to_have_text("Sentence 4")
    page.get_by_role("button", name="Retrain").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    enter(page, "upos", 0, "NOUN")
    expect(cell(page, "upos", 1)).to_have_text("VERB", timeout=180_000)
    expect(page.locator("#training-message")).to_contain_text("is not saved")
    assert list(path.parent.iterdir()) == [path]


def test_a_cell_is_amended_and_accepted_from_its_box(visit, treebank):
    page = visit(treebank)
    cell(page, "upos", 0).click()
    press(page, "Escape", "F2")
    expect(page.locator("#picker-input")).to_have_value("NOUN")
    page.keyboard.type("S")
    press(page, "Control+Enter")
    expect(page.locator("#news")).to_contain_text("Sentence 1 is saved")
    assert "\tNOUNS\t" in treebank.read_text("utf-8")


def test_the_page_asks_before_it_trains_on_less(visit, treebank, nlp):
    page = visit(treebank, nlp)
    page.get_by_role("button", name="Retrain").click()
    expect(page.get_by_role("button", name="Retrain anyway")).to_be_visible(timeout=180_000)
