"""Draw the README's picture of the review page, from the sample corpus.

python scripts/screenshot.py [docs/review.png]
"""

import sys
import tempfile
from pathlib import Path

from browser import chromium
from playwright.sync_api import expect

import spacy_lowres
from spacy_lowres.editor.corpus import Corpus
from spacy_lowres.editor.review import serving
from spacy_lowres.editor.session import Session

ROOT = Path(__file__).parent.parent
N_CONFIRMED = 4


def main() -> None:
    picture = sys.argv[1] if sys.argv[1:] else ROOT / "docs" / "review.png"
    # A model of a few sentences makes errors enough to show.
    nlp = spacy_lowres.train(list(spacy_lowres.read(ROOT / "corpus/train.conllu"))[:40], "fast")
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        text = Path(folder, "story.txt")
        docs = list(spacy_lowres.read(ROOT / "corpus/test.conllu"))
        text.write_text("\n".join(doc.text for doc in docs), encoding="utf-8")
        session = Session(Corpus(text, text.with_suffix(".conllu"), {"format": "lines"}, nlp), nlp)
        for entry in session.corpus.entries[:N_CONFIRMED]:
            session.accept(entry)
        position, word, head = most_helpful_arc(session, docs)
        with serving(session) as address:
            page = browser.new_page(viewport={"width": 1280, "height": 780})
            page.goto(f"{address}#{position + 1}")
            page.locator(f'.head[data-word="{word}"]').click()
            page.keyboard.type(f"{head}\n")
            expect(page.locator("#counts")).to_contain_text("edited")
            page.mouse.move(0, 0)
            page.screenshot(path=picture)


def most_helpful_arc(session: Session, gold: list) -> tuple[int, int, int]:
    """The sentence, word and right head whose correction puts the most other heads right."""
    gains = {}
    for position, entry in list(enumerate(session.corpus.entries))[N_CONFIRMED:]:
        heads = [token.head.i + 1 if token.head != token else 0 for token in gold[position]]
        before = session.shown([entry])[0].sentence.heads
        for word in range(len(heads) if len(heads) == len(before) <= 11 else 0):
            step = session.set_cell(entry, "head", word, str(heads[word]), False)
            after = session.shown(step.new)[0].sentence.heads
            session.corpus.reverse(step)
            pairs = zip(before, after, heads, strict=True)
            gains[position, word, heads[word]] = sum((b == h) - (a == h) for a, b, h in pairs)
    return max(gains, key=gains.__getitem__)


if __name__ == "__main__":
    main()
