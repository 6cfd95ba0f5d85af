import random
from dataclasses import replace

import pytest

from spacy_lowres import CorpusError, LowresError, annotate, check, convert, read, train, write
from spacy_lowres.formats.registry import read_sentences, write_sentences

# Toolbox counts bytes, so `é` takes two columns.
TEXT = """\
\\_sh v3.0  400  Text

\\id Story
\\ref s 1
\\tx méné      ia dibaca
\\mb mé-  né   ia di-   baca
\\ge A-    sit   he PASS- read aloud
\\ps p-    v
\\xx a           b  c

\\tx rumahsakit  .
\\mb rumah sakit
\\ps n     adj
\\ft He sat
and read.
\\nt A note.

\\ref s 2
\\tx ya
\\ps intj
"""


def test_tiers_align_by_column(saved, tagged, tmp_path):
    source = saved("a.txt", TEXT)
    assert tagged(source) == [["méné/p-v", "ia/", "dibaca/", "rumahsakit/n-adj", "./"], ["ya/intj"]]
    write(read(source), tmp_path / "out.conllu")
    written = (tmp_path / "out.conllu").read_text("utf-8")
    assert written.startswith(
        "# newdoc id = Story\n# sent_id = s_1\n# translation = He sat and read.\n# note = A note.\n"
    )
    assert "\tGloss=PASS-read aloud|MSeg=di-baca\n" in written


def test_new_tags_widen_every_aligned_tier(saved, tmp_path):
    docs = list(read(saved("a.txt", TEXT)))
    docs[0][1].tag_, docs[0][2].tag_ = "pron", "pfx-v"
    write(docs, tmp_path / "out.txt")
    old, new = TEXT.splitlines(), (tmp_path / "out.txt").read_text("utf-8").splitlines()
    assert new[4:9] == [
        "\\tx méné      ia   dibaca",
        "\\mb mé-  né   ia   di-   baca",
        "\\ge A-    sit   he   PASS- read aloud",
        "\\ps p-    v     pron pfx-  v",
        "\\xx a           b    c",
    ]
    assert new[:4] + new[9:] == old[:4] + old[9:]


def test_tiers_with_single_spaces_go_by_order(saved, filled, tagged):
    text = "\\t tinbij ya.\n\\m t-in-bij ya\n{}\\l I say.\n\n\\t a\n{}"
    output = filled(saved("a.txt", text.format("", "")), "-ACC")
    assert output.read_text("utf-8") == text.format("\\p -ACC -ACC\n", "\\p -ACC\n")
    assert tagged(output) == [["tinbij/-ACC", "ya/-ACC", "./"], ["a/-ACC"]]


def test_a_words_own_tag_is_another_layer_than_its_morphemes(saved, tagged):
    text = "\\tx ab   cd\n\\mb a -b c -d\n\\ps n -x v -y\n\\wp N    ***\n"
    assert tagged(source := saved("a.sfm", text)) == [["ab/N", "cd/"]]
    assert sentences(source)[0].values("morpheme_tags") == ["n-x", "v-y"]


def test_a_stray_tier_of_words_tags_is_named(saved, tagged, caplog):
    source = saved("a.sfm", "\\tx ab\n\\mb a-b\n\\ps n-x\n\n" * 5 + "\\tx c\n\\wp N\n")
    assert tagged(source, columns="wordtag=-")[0] == ["ab/n-x"]
    assert not caplog.messages
    assert tagged(source)[0] == ["ab/"]
    assert "5 words have tags only for their morphemes" in caplog.text


@pytest.mark.parametrize(("line", "layer"), [("", "gloss"), ("\\m a-b\n", "morpheme_glosses")])
def test_glosses_are_the_morphemes_if_there_are_any(saved, line, layer):
    assert sentences(saved("a.sfm", f"\\t ab\n{line}\\g one\n"))[0].values(layer) == ["one"]


def test_tags_that_fit_no_words_are_a_fault(saved, tagged):
    with pytest.raises(CorpusError, match=r"line 2: the 2 items of \\p do not line up"):
        tagged(saved("a.sfm", "\\t alpha beta gamma\n\\p N V\n"))


def test_other_markers_are_named(saved, tagged):
    source = saved("a.sfm", "\\kata a b\n\\kelas N V\n")
    with pytest.raises(LowresError, match=r"\\kata, \\kelas.*--columns"):
        tagged(source)
    assert tagged(source, columns="word=kata,tag=kelas") == [["a/N", "b/V"]]


def sentences(path):
    return list(read_sentences(path, {}))


def test_cells_that_ran_together_are_cut_at_the_morphemes(cases, tagged):
    assert tagged(cases / "interlinear/touching.sfm") == [["kalomi/n-sfx", "tu/num", "re/v"]]


def test_cut_cells_get_room_when_their_record_is_filled(saved, filled):
    text = (
        "\\tx kalomi   tu  re\n\\mb kalo -mi tu  re\n\\ge dog  -PLUone sleep\n\\ps n    -sfxnum\n"
    )
    assert sentences(saved("a.sfm", text))[0].value("morpheme_glosses") == "dog-PLU"
    assert filled(saved("a.sfm", text), "v").read_text("utf-8").splitlines() == [
        "\\tx kalomi    tu  re",
        "\\mb kalo -mi  tu  re",
        "\\ge dog  -PLU one sleep",
        "\\ps n    -sfx num v",
    ]


def test_a_tag_within_its_word_is_not_cut(saved, tagged):
    text = "\\tx abcde   ef\n\\mb a -bcde ef\n\\ps verb    n\n"
    assert tagged(saved("a.sfm", text)) == [["abcde/verb", "ef/n"]]


@pytest.mark.parametrize(
    ("tag", "line"), [("v-tns", "\\ps n    -tns v -tns"), ("adv", "\\ps n    -*** adv")]
)
def test_a_partly_analysed_word_is_blank_and_keeps_its_parts(saved, filled, tagged, tag, line):
    text = "\\tx kalomi    reta\n\\mb kalo -mi  re -ta\n\\ge dog  -*** *** -***\n\\ps n    -***\n"
    source = saved("a.sfm", text.replace("re -ta", "re  -ta"))
    assert tagged(source) == [["kalomi/", "reta/"]]
    assert sentences(source)[0].values("morpheme_glosses") == ["dog-_", ""]
    assert filled(source, tag).read_text("utf-8").splitlines()[-1].split() == line.split()


@pytest.mark.parametrize(
    ("words", "morphemes", "forms"),
    [
        ("kolo, mirata.", "kolo mira-ta", "kolo , mirata ."),
        ('¿Kolo? "(mira)..."', "", '¿ Kolo ? " ( mira ) ... "'),
        ("«кӀвала», घर।", "", "« кӀвала » , घर ।"),
        ("'nakw ta', k’a’.", "", "'nakw ta' , k’a’ ."),
        ("'nakw ta'", "'nakw ta'", "'nakw ta'"),
        ("'kolo mira' re", "kolo mira re", "' kolo mira ' re"),
        ("‘kolo mira’ 'tu re.'", "", "‘ kolo mira ’ ' tu re . '"),
        ("ka? mira: re?", "ka? mira: re", "ka? mira: re ?"),
        ("?a ka? tu:", "", "?a ka? tu:"),
        ("ma: ta ka:", "", "ma: ta ka:"),
        ("ma: taka?", "ma-a ta-kaq", "ma: taka?"),
        ("ma: nataka?", "ma-*** N-ta-kaq", "ma: nataka?"),
        ("Ma: membeli: pergi?", "ma-Ø meN-beli go", "Ma : membeli : pergi ?"),
        ('ka? "tu!" 12: ma:?', "", 'ka? " tu ! " 12 : ma: ?'),
        ("ka?a? re", "ka?a re", "ka?a ? re"),
        ("anak-anak ka- [kai]kuxi ka(n).", "", "anak-anak ka- [kai]kuxi ka(n) ."),
        ("Dr. Tu 3.5 a.m. re.", "Dr. Tu 3.5 a.m. re.", "Dr. Tu 3.5 a.m. re ."),
    ],
)
def test_punctuation_is_parted_from_words_and_letters_are_not(saved, words, morphemes, forms):
    source = saved("a.sfm", f"\\tx {words}\n" + f"\\mb {morphemes}\n" * bool(morphemes))
    [sentence] = sentences(source)
    assert (sentence.forms, sentence.text()) == (forms.split(), words)
    write(read(source), output := source.with_name("b.sfm"))
    assert output.read_bytes() == source.read_bytes()


def test_a_model_learns_words_without_their_punctuation(saved, crf_settings, tagged, tmp_path):
    corpus = saved("a.sfm", "\\tx kolo, mirata.\n\\ps n     v\n\n" * 5)
    nlp = train(corpus, config=crf_settings)
    annotate(nlp, saved("raw.txt", "mirata, kolo.\n"), tmp_path / "b.sfm", format="lines")
    assert "\\tx mirata, kolo.\n\\ps v       n\n" in (tmp_path / "b.sfm").read_text("utf-8")
    assert tagged(tmp_path / "b.sfm") == [["mirata/v", ",/", "kolo/n", "./"]]


def test_a_corpus_keeps_its_words_and_the_tags_of_its_punctuation(conllu, tagged, tmp_path):
    convert(conllu("a.conllu", "Dr./NOUN Tu/PROPN ./PUNCT"), tmp_path / "a.sfm")
    assert tagged(tmp_path / "a.sfm") == [["Dr./NOUN", "Tu/PROPN", "./PUNCT"]]


@pytest.mark.parametrize("extension", ["sfm", "flextext"])
@pytest.mark.parametrize(
    "misc",
    [
        "Gloss=ran|MGloss=run-PST|MSeg=mira-ta",
        "MGloss=run-_=3SG|MSeg=mira-ta=ia",
        "MGloss=run.PST|MSeg=mira-ta",
        "Gloss=ran away|MSeg=mira-ta",
        "MGloss=run-PST",
        "Gloss=ran",
    ],
)
def test_all_that_interlinear_text_can_hold_arrives(saved, tmp_path, caplog, extension, misc):
    comments = "# sent_id = s{}\n# text_es = Corrió.\n# text_en = It ran.\n# speaker = A\n"
    rows = f"1\tmirata\t_\t_\tv\t_\t_\t_\t_\t{misc}|SpaceAfter=No\n2\t." + "\t_" * 8
    text = "".join(f"# newdoc id = Text {i}\n{comments.format(i)}{rows}\n\n" for i in (1, 2))
    convert(source := saved("a.conllu", text), output := tmp_path / f"a.{extension}")
    layers = "document sent_id translation comments xpos gloss morphemes morpheme_glosses spacing"
    before, after = (
        [{name: each.values(name) for name in layers.split()} for each in sentences(path)]
        for path in (source, output)
    )
    [message] = [each for each in caplog.messages if "has a gloss" not in each]
    if extension == "flextext" and misc.startswith("MGloss") and "_" not in misc:
        for each in before:  # FieldWorks takes only the morphemes of a word that has a gloss.
            each["gloss"] = each["morpheme_glosses"]
    assert after == before
    assert message.startswith("English was assumed") or message.endswith("' language (es).")


def test_other_translations_and_notes_arrive_and_the_rest_is_named(cases, saved):
    text = (cases / "convert/morphemes.sfm").read_text("utf-8")
    around = "\\id Story\n\\au Ana\n\\ref 0\n\\ft Lost.\n{}\\sf a.wav\n"
    [sentence] = sentences(saved("a.sfm", around.format(text)))
    assert sentence.value("translation") == "The dog ran."
    assert sentence.values("comments") == ["# translation_fn = Anjing lari.", "# note = a note"]
    assert sentence.unread == [
        "the tier \\sf",
        "\\au outside any sentence",
        "\\ref outside any sentence",
        "\\ft outside any sentence",
    ]


def test_joined_records_take_the_ids_and_text_names_that_they_are_given(saved, tmp_path):
    [first], [second] = (
        sentences(saved("a.sfm", text)) for text in ("\\tx a\n\n", "\\ref 1\n\\tx b\n\\sf b.wav\n")
    )
    second = replace(second, comments=["# newdoc id = B", "# sent_id = B-1"])
    write_sentences([first, second], tmp_path / "out.sfm", "toolbox")
    assert (tmp_path / "out.sfm").read_text("utf-8") == (
        "\\ref 1\n\\tx a\n\n\\id B\n\\ref B-1\n\\tx b\n\\sf b.wav\n"
    )


def test_a_fault_gives_its_records_id(saved):
    [fault] = check(saved("a.sfm", "\\ref s 2\n\\tx kalo re tena\n\\ps n v\n")).faults
    assert fault.cause.endswith("(sentence s_2)")


def test_one_odd_record_changes_the_reading_of_no_other(saved):
    records = [
        "\\tx kolo mirata.\n\\mb kolo mira-ta\n\\gn anjing lari-PST\n\\ps n v\n\\fn Lari.\n\n",
        "\\tx ka?     tu,\n\\mb ka? -a  tu\n\\gn go  -3  one\n\\ps v   -p  num\n\\fn Pergi.\n\n",
    ]
    odd = ["\\ref 9\n\\tx a?a b:b\n", "\\tx re\n\\ge x\n\\ft X.\n", "\\tx re\n\\wg x\n"]
    rng = random.Random(0)
    for record in odd * 3:
        text = "".join(rng.choices(records, k=rng.randint(3, 6)))
        alone, joined = (
            [(each.forms, each.cells, each.comments) for each in sentences(saved("a.sfm", own))]
            for own in (text, text + record)
        )
        assert joined[:-1] == alone


def test_a_space_in_a_tag_becomes_a_dot_and_is_named(saved, filled, tagged, caplog):
    assert tagged(filled(saved("a.sfm", "\\tx ka re\n"), "poss cl")) == [
        ["ka/poss.cl", "re/poss.cl"]
    ]
    assert "the spaces in tags" in caplog.text


@pytest.mark.parametrize("gap", [4, 5])
def test_cells_are_cut_whether_columns_count_characters_or_bytes(saved, tagged, gap):
    text = f"\\tx kálomi tu  re\n\\mb kálo -mi tu  re\n\\ps n{' ' * gap}-sfxnum v\n"
    assert tagged(saved("a.sfm", text)) == [["kálomi/n-sfx", "tu/num", "re/v"]]


def test_a_word_keeps_a_mark_that_is_punctuation_elsewhere_in_its_line(saved, tmp_path):
    words = [("Dr.", "_"), ("Dr", "SpaceAfter=No"), (".", "_")]
    rows = (f"{i}\t{form}" + "\t_" * 7 + f"\t{misc}\n" for i, (form, misc) in enumerate(words, 1))
    convert(saved("a.conllu", "".join(rows)), tmp_path / "a.sfm")
    assert sentences(tmp_path / "a.sfm")[0].forms == ["Dr.", "Dr", "."]


@pytest.mark.parametrize("extension", ["sfm", "flextext"])
def test_a_sheets_morphemes_arrive(cases, tmp_path, extension):
    convert(cases / "convert/morphemes.csv", output := tmp_path / f"a.{extension}")
    assert sentences(output)[0].values("morphemes") == ["kolo", "mira-ta"]


def test_the_end_of_a_wrapped_line_is_not_the_end_of_its_sentence(saved):
    [sentence] = sentences(saved("a.sfm", "\\ref 1\n\\tx re ka?\n\n\\tx tu mi?\n"))
    assert sentence.forms == ["re", "ka?", "tu", "mi", "?"]


def test_a_colon_that_is_punctuation_is_written_as_typed_and_reads_back(saved, tmp_path):
    words = [("ma", "SpaceAfter=No"), (":", "_"), ("ka:", "_")]
    rows = (f"{i}\t{form}" + "\t_" * 7 + f"\t{misc}\n" for i, (form, misc) in enumerate(words, 1))
    convert(saved("a.conllu", "".join(rows)), tmp_path / "a.sfm")
    [sentence] = sentences(tmp_path / "a.sfm")
    assert (sentence.forms, sentence.text()) == (["ma", ":", "ka:"], "ma: ka:")


@pytest.mark.parametrize(
    ("old", "tag", "new", "read_back"),
    [
        ("n    ***  v    ***", "VB", "n    ***  v    VB", ""),
        ("n *** v n", "pfx-x", "n pfx- v n", "pfx-v"),
        ("n *** *** ***", "VB", "n VB VB", "VB"),
    ],
)
def test_a_tier_by_order_keeps_a_cell_for_each_morpheme(saved, filled, old, tag, new, read_back):
    text = (
        "\\tx Ayah membeli beras.\n\\mb Ayah mem- beli beras\n\\ge father AV- buy rice\n\\ps {}\n"
    )
    output = filled(saved("a.sfm", text.format(old)), tag)
    assert output.read_text("utf-8") == text.format(new)
    assert sentences(output)[0].tags[1] == read_back


BOUGHT = "\\tx membeli   berasnya\n\\mb mem- beli beras -nya\n\\ps {}\n\n"
EACH = BOUGHT.format("pfx- v    n     -sfx")


@pytest.mark.parametrize("tags", ["     v    n", "v         n"])
def test_one_tag_is_the_whole_words_whatever_other_records_have(saved, tagged, tags):
    source = saved("a.sfm", BOUGHT.format(tags) + EACH * 2)
    assert tagged(source)[0] == ["membeli/v", "berasnya/n"]


def test_a_language_is_neither_assumed_nor_lost_in_silence(saved, tmp_path, caplog):
    source = saved("a.sfm", "\\t tz'i'\n\\g perro\n\\l Un perro.\n\\nt Dudoso.\n")
    convert(source, tmp_path / "a.flextext")
    assert "English was assumed for the glosses and notes and translations" in caplog.text
    convert(tmp_path / "a.flextext", tmp_path / "b.sfm")
    assert "the translations' language (en), the notes' language (en)" in caplog.text


NAMED = "\\tx Ali       dibacanya       ia\n\\mb Ali       di-  baca  -nya ia\n\\ps {}\n"


@pytest.mark.parametrize(
    ("line", "tags"),
    [
        ("prop n    pfx- v tr  -sfx pers pron", ["prop.n", "pfx-v.tr-sfx", "pers.pron"]),
        # The next two have as many items as there are words, or morphemes.
        ("prop n    v", ["prop.n", "v", ""]),
        ("a b c     v               pron", ["a.b.c", "v", "pron"]),
        ("n         pfx- v          pron", ["n", "", "pron"]),
        ("n              v     -sfx pron", ["n", "", "pron"]),
        ("n         pfx-            pron", ["n", "", "pron"]),
        ("n                    -sfx pron", ["n", "", "pron"]),
        ("n         pfx- v-sfx      pron", ["n", "pfx-v-sfx", "pron"]),
        ("n         -ACC            pron", ["n", "-ACC", "pron"]),
    ],
)
def test_spaces_are_read_by_their_columns(saved, filled, caplog, line, tags):
    source = saved("a.sfm", NAMED.format(line))
    assert sentences(source)[0].tags == tags
    assert filled(source, "").read_bytes() == source.read_bytes()
    assert not caplog.messages


def test_columns_outweigh_a_count_that_agrees_by_chance(saved, caplog):
    text = "\\tx Ali    membeli  ia\n\\mb Ali    mem- bel ia\n\\ps prop n verbtran pron\n"
    assert sentences(saved("a.sfm", text))[0].tags == ["prop.n", "verbtran", "pron"]
    assert not caplog.messages


def test_filling_keeps_a_spaced_tag_and_completes_a_word_with_gaps(saved, filled):
    output = filled(saved("a.sfm", NAMED.format("prop n    pfx- v          pron")), "a-b-c")
    assert output.read_text("utf-8") == NAMED.format("prop n    pfx- v     -c   pron")


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        (BOUGHT.format("v tr      n     -sfx"), ["v-tr", "n-sfx"]),
        ("\\tx Ali    pergi pagi\n\\mb Ali    pergi pagi\n\\ps prop n v\n", ["prop", "n", "v"]),
    ],
)
def test_a_space_that_may_be_inside_a_tag_is_named(saved, caplog, text, tags):
    assert sentences(saved("a.sfm", EACH + text))[1].tags == tags
    [message] = caplog.messages
    assert "a.sfm, line 7: a space may be inside a tag" in message


def test_one_tag_is_named_only_where_other_words_have_one_for_each_morpheme(saved, caplog):
    stems = BOUGHT.format("     v    n")
    sentences(saved("a.sfm", stems * 2))
    sentences(saved("a.sfm", EACH + stems.rstrip() + "\n\\wp V         N\n"))
    assert not caplog.messages
    sentences(saved("a.sfm", stems + EACH + stems))
    [message] = caplog.messages
    assert "a.sfm, line 3, 11: one tag under several morphemes" in message
