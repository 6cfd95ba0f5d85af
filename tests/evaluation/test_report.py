import json
from dataclasses import replace
from html.parser import HTMLParser

import pytest

from spacy_lowres import compare_predictions, cross_validate, to_html, to_json, to_text
from spacy_lowres.evaluation.diagrams import diagram

MARKUP = ["<script>alert(1)</script>", "</text></svg><img/src=x>", '"{{7*7}}&amp;']
UYGHUR = ["PDF", "كىتابنى", "ئوقۇدۇم"]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), set()
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, text):
        self.texts.add(text)


@pytest.fixture
def compared(tmp_path):
    def write(name, forms, tags, heads):
        rows = [
            f"{i}\t{form}\t_\t_\t{tag}\t_\t{head}\t{tag if head else 'root'}\t_\t_\n"
            for i, (form, tag, head) in enumerate(zip(forms, tags, heads, strict=True), 1)
        ]
        (tmp_path / name).write_text("".join(rows) + "\n", encoding="utf-8")
        return tmp_path / name

    def compare(forms):
        gold = write("gold.conllu", forms, forms, [3, 3, 0])
        ours = write("a&b.conllu", forms, forms[::-1], [2, 3, 0])
        return compare_predictions(gold, [ours, gold])

    return compare


def test_markup_in_the_corpus_stays_text_and_nothing_is_loaded(compared):
    page = Page(to_html(compared(MARKUP)))
    assert set(MARKUP) <= page.texts
    assert not page.tags & {"script", "img", "link"}
    assert not page.attributes & {"src", "href"}


@pytest.mark.parametrize(("forms", "direction"), [(MARKUP, "ltr"), (UYGHUR, "rtl")])
def test_a_tree_runs_the_way_of_its_script(compared, forms, direction):
    result = compared(forms)
    drawn = diagram(next(iter(result.mistakes.values())).worst[0])
    assert drawn.centres == sorted(drawn.centres, reverse=direction == "rtl")
    assert f'<p dir="{direction}">' in to_html(result)
    first, second, third = drawn.centres
    assert [(arc.start, arc.end, arc.level, arc.is_wrong) for arc in drawn.gold.arcs] == [
        (third, second, 1, False),
        (third, first, 2, True),
        (third, third, 3, False),
    ]


def test_every_form_shows_a_score_that_it_has_no_title_for(tagged, crf):
    result = cross_validate(tagged, crf, folds=2, curve=True)
    result = replace(result, scores=result.scores | {"new_f": result.scores["fine_acc"]})
    assert "new_f" in to_text(result)
    assert {"new_f", "Learning curve", "RARE"} <= Page(to_html(result)).texts
    assert json.loads(to_json(result))["scores"]["new_f"]["mean"] == result.scores["fine_acc"].mean
