"""What a person does to a sentence, and what then reaches the file."""

import shutil

import pytest

from spacy_lowres import LowresError, annotate, read, train, write
from spacy_lowres.annotation.corrections import cells_of
from spacy_lowres.documents.records import to_sentences
from spacy_lowres.editor.edits import TreeError
from spacy_lowres.editor.files import ChangedElsewhere
from spacy_lowres.editor.listing import Listing


def first(session):
    return session.corpus.entries[0]


def shown(session, position=0):
    return session.shown([session.corpus.entries[position]])[0]


def set_cell(session, layer, word, value, make_room=False):
    return session.set_cell(first(session), layer, word, value, make_room)


def in_file(path, **reading):
    return list(to_sentences(read(path, **reading)))


def test_an_edit_changes_the_guesses_and_never_a_persons_cell(opened, unannotated, nlp):
    session = opened(unannotated, nlp)
    assert shown(session).sentence.heads[1] == 0
    set_cell(session, "upos", 2, "NEW")
    set_cell(session, "lemma", 2, "")
    set_cell(session, "feats", 0, "")
    set_cell(session, "head", 4, "0")
    after = shown(session)
    assert after.sentence.heads.count(0) == 1
    assert after.sentence.cells["deprel"][4] == "root"
    own = {("upos", 2): "NEW", ("lemma", 2): "", ("feats", 0): "", ("head", 4): "0"}
    assert after.values(own) == own
    assert own.keys().isdisjoint(after.guesses)


def test_accepting_writes_that_sentence_alone_as_it_was_shown(opened, unannotated, nlp):
    before, session = unannotated.read_text("utf-8"), opened(unannotated, nlp)
    set_cell(session, "upos", 0, "PROPN")
    seen = shown(session).sentence
    assert unannotated.read_text("utf-8") == before
    step = session.accept(first(session))
    saved = in_file(unannotated)[0]
    assert (saved.cells, saved.heads) == (seen.cells, seen.heads)
    assert unannotated.read_text("utf-8").split("\n\n")[1:] == before.split("\n\n")[1:]
    assert [row.state for row in Listing(session).rows()] == ["done", "open", "open"]
    undone = session.corpus.reverse(step)
    assert unannotated.read_text("utf-8") == before
    assert first(session).is_edited
    session.corpus.reverse(undone)
    assert in_file(unannotated)[0].cells == seen.cells


def test_saving_writes_a_persons_cells_alone(opened, unannotated, nlp):
    session = opened(unannotated, nlp)
    set_cell(session, "head", 0, "2")
    session.save(first(session))
    saved = in_file(unannotated)[0]
    assert saved.heads == [2, -1, -1, -1, -1, -1]
    assert not saved.has("upos")


@pytest.mark.parametrize("suffix", ["conllu", "csv", "xlsx"])
def test_marked_cells_are_guesses_until_confirmed(opened, unannotated, nlp, tmp_path, suffix):
    [path] = annotate(nlp, unannotated, tmp_path / f"marked.{suffix}", mark=True)
    session = opened(path)
    assert not first(session).draft.given().has("upos")
    set_cell(session, "upos", 0, "X")
    session.save(first(session))
    marks = in_file(path)[0].cells["misc"]
    assert "upos:" not in marks[0]
    assert "head:" in marks[0]
    assert "upos:" in marks[1]
    session.accept(first(session))
    assert ["Predicted=" in "".join(s.cells["misc"]) for s in in_file(path)] == [False, True, True]


def test_a_marked_cell_that_was_corrected_elsewhere_is_shown_as_it_is(opened, nlp, tmp_path):
    path = tmp_path / "a.conllu"
    path.write_text("1\tIbu\t_\tSYM\t_\t_\t_\t_\t_\tPredicted=upos:0.90\n\n", "utf-8")
    session = opened(path, nlp)
    assert shown(session).sentence.cells["upos"] == ["SYM"]
    session.release(first(session))
    assert shown(session).sentence.cells["upos"] != ["SYM"]


def test_a_hidden_layer_is_not_accepted(opened, unannotated, nlp):
    session = opened(unannotated, nlp)
    session.show_layers(["upos"])
    session.accept(first(session))
    assert [in_file(unannotated)[0].has(n) for n in ("upos", "head", "lemma")] == [1, 0, 0]


def test_released_cells_are_predicted_but_stay_in_the_file(opened, conllu, nlp):
    path = conllu("a.conllu", "Ayah/X/0/root tidur/X/1/dep ./X/1/dep")
    before, session = path.read_bytes(), opened(path, nlp)
    assert shown(session).sentence.heads == [0, 1, 1]
    session.release(first(session))
    assert shown(session).sentence.cells["upos"][2] == "PUNCT"
    session.save(first(session))
    assert path.read_bytes() == before
    assert not first(session).draft.given().has("upos")


@pytest.mark.parametrize(
    ("edit", "message", "heads"),
    [
        (("head", 1, "3"), r"cycle: “membeli” \(2\) → “ikan” \(3\) → “membeli”", [2, 3, -1]),
        (("head", 0, "0"), r"second root: “membeli” \(2\)", [0, -1, 2]),
        (("deprel", 2, "root"), "cannot be labelled root", [2, -1, -1]),
    ],
)
def test_an_impossible_arc_is_explained(opened, treebank, edit, message, heads):
    session = opened(treebank)
    with pytest.raises(TreeError, match=message):
        set_cell(session, *edit)
    assert not first(session).is_edited
    set_cell(session, *edit, make_room=True)
    assert first(session).draft.sentence.heads == heads


def test_a_guess_gives_way_to_a_persons_arc_without_a_model(opened, treebank):
    session = opened(treebank)
    session.release(first(session))
    set_cell(session, "head", 1, "3")
    session.accept(first(session))
    assert in_file(treebank)[0].heads == [2, 3, -1]


@pytest.mark.parametrize(
    ("layer", "value"),
    [("head", "9"), ("head", "1"), ("head", "x"), ("upos", "A B"), ("upos", "A\0"), ("misc", "x")],
)
def test_a_value_that_no_file_could_hold_is_refused(opened, treebank, layer, value):
    with pytest.raises(LowresError):
        set_cell(opened(treebank), layer, 0, value)


@pytest.mark.parametrize("layer", ["upos", "feats", "deprel"])
def test_choices_start_with_the_models_guess(opened, unannotated, nlp, layer):
    session = opened(unannotated, nlp)
    guess = cells_of(shown(session).sentence, layer)[1]
    set_cell(session, "lemma", 0, "ibu")
    likely, _ = session.choices(first(session), layer, 1)
    assert likely[0] == guess
    assert layer == "deprel" or len(likely) > 3
    assert len(session.choices(first(session), "deprel", 0)[0]) > 3


def test_another_programs_change_is_kept_and_so_are_the_edits(opened, treebank):
    session = opened(treebank)
    set_cell(session, "upos", 0, "PROPN")
    treebank.write_text(changed := treebank.read_text("utf-8").replace("tidur", "tibur"), "utf-8")
    with pytest.raises(ChangedElsewhere):
        session.accept(first(session))
    assert treebank.read_text("utf-8") == changed
    assert session.corpus.files[0].seems_changed()
    assert session.corpus.reload() == 0
    session.accept(first(session))
    assert treebank.read_text("utf-8") == changed.replace("NOUN", "PROPN", 1)


def test_a_tab_cannot_change_or_undo_what_it_has_not_seen(opened, treebank):
    session = opened(treebank)
    key, step = first(session).key, set_cell(session, "upos", 0, "PROPN")
    set_cell(session, "upos", 0, "X")
    with pytest.raises(ChangedElsewhere):
        session.entry(key, session.generation)
    with pytest.raises(ChangedElsewhere):
        session.corpus.reverse(step)
    with pytest.raises(ChangedElsewhere):
        session.entry(first(session).key, session.generation - 1)


def test_the_files_style_and_its_faulty_sentences_are_kept(opened, treebank):
    text = "1\tbroken\n\n" + treebank.read_text("utf-8") + "1\tworse\n\n"
    treebank.write_bytes(data := text.replace("\n", "\r\n").encode("utf-16"))
    session = opened(treebank, skip_invalid=True)
    step = session.join_sentences(first(session))
    assert treebank.read_text("utf-16").count("broken\n\n1\tIbu") == 1
    session.corpus.reverse(step)
    assert treebank.read_bytes() == data


@pytest.mark.parametrize(
    "name",
    [
        *("a.conllu", "a.conllup", "a.conll", "a.tsv", "a.csv", "a.xlsx", "a.pos", "a.vert"),
        *("a.ssf", "a.sfm", "a.flextext", "a.eaf", "a.xml", "a.spacy"),
    ],
)
def test_each_format_takes_corrections_again_and_again(opened, unannotated, nlp, tmp_path, name):
    [done] = annotate(nlp, unannotated, tmp_path / "done.conllu")
    write(read(done), path := tmp_path / name)
    before, session = in_file(path), opened(path, nlp)
    layer = "tag" if before[0].tags else "upos"
    for position, tag in ((0, "ADJ"), (2, "ADV"), (0, "X")):
        session.set_cell(session.corpus.entries[position], layer, 1, tag, False)
        step = session.accept(session.corpus.entries[position])
    session.corpus.reverse(step)
    after = in_file(path)
    assert [cells_of(own, layer)[1] for own in after[::2]] == ["ADJ", "ADV"]
    assert after[1].cells == before[1].cells


@pytest.mark.parametrize("suffix", ["sfm", "flextext", "eaf", "xlsx", "conllu"])
def test_glosses_follow_a_persons_morphemes_into_the_file(opened, sample, tmp_path, suffix):
    folder = sample.parent / "docs" / "tutorial"
    glosser = train(folder / "glossed.sfm")
    write(read(folder / "unglossed.sfm"), path := tmp_path / f"a.{suffix}")
    session = opened(path, glosser)
    seen = shown(session).sentence
    word = max(range(len(seen)), key=lambda i: seen.values("morphemes")[i].count("-"))
    assert (
        session.choices(first(session), "morphemes", word)[0][0] == seen.values("morphemes")[word]
    )
    set_cell(session, "morphemes", word, seen.forms[word])
    assert "-" not in shown(session).sentence.values("morpheme_glosses")[word]
    set_cell(session, "morpheme_glosses", word, "whole")
    session.accept(first(session))
    saved = in_file(path)
    assert saved[0].values("morpheme_glosses")[word] == "whole"
    assert not saved[1].has("morphemes")


def test_a_folder_and_a_copy(opened, treebank, tmp_path):
    for name in "ab":
        (tmp_path / "in" / name).mkdir(parents=True)
        shutil.copy(treebank, tmp_path / "in" / name / "x.conllu")
    session = opened(tmp_path / "in", output=tmp_path / "out")
    session.set_cell(session.corpus.entries[2], "upos", 0, "X", False)
    session.accept(session.corpus.entries[2])
    changed = [p for p in tmp_path.rglob("x.conllu") if p.read_bytes() != treebank.read_bytes()]
    assert changed == [tmp_path / "out" / "b" / "x.conllu"]
    with pytest.raises(LowresError, match="exists"):
        opened(tmp_path / "in", output=tmp_path / "out")


def test_raw_text_is_saved_in_order_and_taken_up_again(opened, tmp_path, treebank):
    story, output = tmp_path / "story.txt", tmp_path / "story.conllu"
    story.write_text("Ya. Ibu tidur, Ayah makan. Ya.\n\nAdik pergi.", "utf-8")
    for wrong, message in (
        (None, "raw text"),
        (treebank, "line 1: the raw text lacks “Ibu membeli"),
    ):
        with pytest.raises(LowresError, match=message):
            opened(story, output=wrong)
    session = opened(story, output=output)
    session.split_sentence(session.corpus.entries[1], 3)
    assert not output.exists()
    for position in (3, 2):
        session.set_cell(session.corpus.entries[position], "upos", 0, "X", False)
        session.accept(session.corpus.entries[position])
    assert [own.text() for own in in_file(output)] == ["Ayah makan.", "Ya."]
    again = opened(story, output=output).corpus.entries
    assert [(own.draft.sentence.text(), bool(own.saved)) for own in again] == [
        *(("Ya.", False), ("Ibu tidur,", False), ("Ayah makan.", True), ("Ya.", True)),
        ("Adik pergi.", False),
    ]
    assert len({own.draft.sentence.value("sent_id") for own in again}) == 5


def test_the_list_is_searched_and_ranked(opened, conllu, nlp):
    path = conllu("a.conllu", "Ibu membeli ikan .", "Xqz wvk Café zzyq brr")
    listing = Listing(opened(path, nlp))
    while listing.rank_some():
        pass
    assert [row.position for row in listing.rows(by_doubt=True)] == [1, 0]
    assert [row.position for row in listing.rows("CAFE\u0301 xq")] == [1]


def test_reloading_keeps_each_copys_edits_and_what_was_released(opened, conllu):
    path = conllu("a.conllu", "Ya/INTJ", "Ya/INTJ", "Ibu/NOUN", "Ayah/NOUN")
    session = opened(path)
    session.set_cell(session.corpus.entries[1], "upos", 0, "X", False)
    session.save(session.release(session.corpus.entries[2]).new[0])
    session.set_cell(session.corpus.entries[3], "upos", 0, "X", False)
    path.write_text(path.read_text("utf-8").replace("1\tAyah", "# new\n1\tAyah"), "utf-8")
    assert session.corpus.reload() == 1
    given = [entry.draft.given().cells["upos"] for entry in session.corpus.entries]
    assert given == [["INTJ"], ["X"], [""], ["NOUN"]]


def test_reloading_raw_text_keeps_its_splits_and_joins(opened, tmp_path):
    story, output = tmp_path / "story.txt", tmp_path / "story.conllu"
    story.write_text("Ya. Tidak. Ibu tidur. Kata dia Ya.", "utf-8")
    session = opened(story, output=output)
    session.split_sentence(session.corpus.entries[3], 2)
    session.join_sentences(session.corpus.entries[1])
    session.accept(session.corpus.entries[3])
    output.write_text("# new\n" + output.read_text("utf-8"), "utf-8")
    assert session.corpus.reload() == 0
    texts = [entry.draft.sentence.text() for entry in session.corpus.entries]
    assert texts == ["Ya.", "Tidak. Ibu tidur.", "Kata dia", "Ya."]
    assert [bool(own.saved) for own in opened(story, output=output).corpus.entries][-1]


@pytest.mark.parametrize(("name", "lemma"), [("a.conllu", "Predicted=lemma:0.00"), ("a.conll", "")])
def test_a_split_words_cells_are_not_saved_as_confirmed(opened, tmp_path, name, lemma):
    (path := tmp_path / name).write_text("1\trumahnya\trumahnya" + "\t_" * 7 + "\n\n", "utf-8")
    session = opened(path)
    session.save(session.split_word(first(session), 0, "rumah nya", False).new[0])
    assert lemma in path.read_text("utf-8")
    assert not first(opened(path)).draft.given().has("lemma")


def test_undo_gives_a_patched_file_back_byte_for_byte(opened, cases, tmp_path):
    path = tmp_path / "a.flextext"
    path.write_bytes(before := (cases / "interlinear" / "mixed.flextext").read_bytes())
    session = opened(path)
    session.show_layers(["gloss"])
    set_cell(session, "gloss", 0, "other")
    step = session.accept(first(session))
    after, undone = path.read_bytes(), session.corpus.reverse(step)
    assert path.read_bytes() == before != after
    session.corpus.reverse(undone)
    assert path.read_bytes() == after


def test_features_that_nobody_confirmed_are_not_taken_for_none(opened, unannotated, nlp):
    session = opened(unannotated, nlp)
    session.save(set_cell(session, "upos", 0, "NOUN").new[0])
    assert first(session).draft.given().cells["feats"][0] == ""


def test_features_are_typed_as_the_corpus_has_them(opened, tmp_path):
    path = tmp_path / "a.conllu"
    path.write_text("1\tIbu\t_\tNOUN\t_\tNumber=Sing\t_\t_\t_\t_\n\n", "utf-8")
    session = opened(path)
    with pytest.raises(LowresError, match="“plural” is not"):
        set_cell(session, "feats", 0, "plural")
    set_cell(session, "feats", 0, "Number=Plur|Case=Acc")
    assert shown(session).sentence.cells["feats"] == ["Case=Acc|Number=Plur"]


def test_a_tier_on_a_few_words_does_not_keep_a_treebank_unfinished(opened, tmp_path):
    path = tmp_path / "a.conllu"
    rows = [f"{i}\tberasnya\t_\tNOUN\t_\t_\t_\t_\t_\t" for i in range(1, 6)]
    path.write_text(("_\n".join(rows) + "MSeg=beras-nya\n\n") * 20, "utf-8")
    session = opened(path)
    assert Listing(session).counts() == {"done": 20}


def test_hiding_heads_hides_their_labels(opened, treebank):
    session = opened(treebank)
    session.show_layers(["upos", "deprel"])
    assert session.layers == ["upos"]


@pytest.mark.parametrize("name", ["a.flextext", "a.eaf"])
def test_glosses_are_not_saved_without_their_morphemes(opened, tmp_path, name):
    rows = "1\tberasnya\t" + "_\t" * 7 + "Gloss=rice-3|MSeg=beras-nya\n2\tdijual" + "\t_" * 8
    (tmp_path / "a.conllu").write_text(rows + "\n\n", "utf-8")
    write(read(tmp_path / "a.conllu"), path := tmp_path / name)
    session = opened(path)
    set_cell(session, "morpheme_glosses", 1, "PASS-sell")
    with pytest.raises(LowresError, match="need its morphemes"):
        session.save(first(session))
    set_cell(session, "morphemes", 1, "di-jual")
    session.save(first(session))
    assert in_file(path)[0].values("morpheme_glosses") == ["rice-3", "PASS-sell"]
