import random

import pytest
from lxml import etree

from spacy_lowres import CorpusError, LowresError, annotate, read, write
from spacy_lowres.formats.registry import read_sentences, write_sentences
from spacy_lowres.formats.xml import files as xml_files

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
TEI = """\
<?xml-model href="tei.rng"?><TEI xmlns="http://www.tei-c.org/ns/1.0">
<teiHeader><title><w>Title</w></title></teiHeader><text><body><!-- a comment -->
<p><s xml:id="a"><name><w pos="N">I<hi>bu</hi></w></name> <w{0}>ti
<lb break="no"/>dur</w><pc pos="P">.</pc><note><w pos="X">sic</w></note></s></p>
<l><choice><sic><w>ayh</w></sic><corr><w{0}>ayah</w></corr></choice> <w><m pos="p">di</m>\
<m pos="V">baca</m></w> </l>
</body></text></TEI>
"""


def test_tei_words_are_found_under_any_markup(saved, tagged):
    assert tagged(saved("a.xml", TEI.format(""))) == [
        ["Ibu/N", "tidur/", "./P"],
        ["sic/X"],
        ["ayah/", "dibaca/p-V"],
    ]


def test_tei_gains_only_the_new_attributes(saved, filled):
    output = filled(saved("a.xml", TEI.format("")))
    assert output.read_text("utf-8") == DECLARATION + TEI.format(' pos="NEW"')


def test_tei_holds_lemmas_features_and_both_tags(saved, tmp_path):
    rows = (
        "1\tIbu\tibu\tNOUN\tn\tNumber=Sing\t_\t_\t_\tSpaceAfter=No\n2\t!\t!\tPUNCT\tz" + "\t_" * 5
    )
    write(read(saved("a.conllu", rows)), tmp_path / "a.xml")
    write(read(tmp_path / "a.xml"), tmp_path / "out.conllu")
    assert rows in (tmp_path / "out.conllu").read_text("utf-8")


def test_two_likely_attributes_need_a_choice(saved, tagged):
    source = saved("a.xml", '<TEI><s><w ana="#N" type="x">a</w></s></TEI>')
    with pytest.raises(LowresError, match=r"ana and type.*--columns"):
        tagged(source)
    assert tagged(source, columns="tag=ana") == [["a/N"]]


def test_a_changed_source_is_not_patched(saved, tmp_path):
    docs = list(read(saved("a.xml", TEI.format(""))))
    saved("a.xml", TEI.format("").replace("a comment", "another"))
    with pytest.raises(LowresError, match="changed or gone"):
        write(docs, tmp_path / "a.xml")


def test_entities_are_taken_from_the_file_alone(saved, tagged):
    text = '<!DOCTYPE TEI [<!ENTITY e {}>]>\n<TEI><w pos="N">caf&e;</w></TEI>'
    assert tagged(saved("a.xml", text.format('"é"'))) == [["café/N"]]
    other = saved("other.txt", "secret")
    with pytest.raises(CorpusError, match="line 2"):
        tagged(saved("a.xml", text.format(f'SYSTEM "{other.as_uri()}"')))


def test_a_folder_is_read_without_its_other_xml(saved, tagged):
    saved("stats.xml", "<treebank><size>1</size></treebank>")
    assert tagged(saved("a.xml", '<TEI><w pos="N">a</w></TEI>').parent) == [["a/N"]]


@pytest.fixture
def tei(saved):
    """Save a body as a TEI file."""
    start = '<TEI xmlns="http://www.tei-c.org/ns/1.0" xmlns:me="http://www.menota.org/ns/1.0">'
    return lambda body: saved("a.xml", f"{start}<text><body>{body}</body></text></TEI>")


def sentences(path, **reading):
    return list(read_sentences(path, reading))


def texts(path):
    return [sentence.text() for sentence in sentences(path)]


def layers(sentence):
    cells = [sentence.cells[name] for name in ("upos", "xpos", "lemma", "deprel", "chunk", "misc")]
    return sentence.forms, sentence.heads, sentence.multiwords, cells


def analyse(source, output):
    """Give every word a tag and a lemma of its own, and a head. Return what was written."""
    written = sentences(source)
    for sentence in written:
        numbers = range(len(sentence))
        sentence.cells["xpos"] = [f"t{i}" for i in numbers]
        sentence.tags = sentence.tags and sentence.cells["xpos"]
        sentence.cells["lemma"] = [form.lower() for form in sentence.forms]
        sentence.heads = list(numbers)
        sentence.cells["chunk"] = [("B-NP", "I-NP", "O")[i % 3] for i in numbers]
        sentence.cells["deprel"] = ["nmod:poss" if i else "root" for i in numbers]
    write_sentences(written, output, "tei")
    return written


EDITED = {
    "<s><w>a</w> <subst>\n<del><w>x</w></del>\n<add><w>b</w></add>\n</subst><pc>.</pc></s>": "a b.",
    "<s><w>a</w> <surplus><w>x</w></surplus> <supplied><w>b</w></supplied></s>": "a b",
    "<s><w>a</w> <gap><desc>two words</desc></gap> <w>k<del>x</del><unclear>o</unclear></w></s>": (
        "a ko"
    ),
    "<s><restore><del><w>a</w></del></restore></s>": "a",
    '<s><w>a</w> <delSpan spanTo="#e"/><w>x</w> y <anchor xml:id="e"/><w>b</w></s>': "a b",
    "<s><app><rdg><w>a</w></rdg><rdg><w>x</w></rdg></app></s>": "a",
    "<s><w>a</w><app><rdg><w>x</w></rdg><rdgGrp><lem/><rdg>y</rdg></rdgGrp></app></s>": "a",
    "<s><w>k<app><rdg>x</rdg><lem>a</lem></app></w></s>": "ka",
    "<s><w><expan><abbr>d<am>~</am></abbr><ex>omi</ex></expan></w></s>": "domi",
    "<s><w>a</w> <choice><abbr>Dr</abbr><expan>Doktor</expan></choice></s>": "a Doktor",
    "<s><w><choice><me:facs>x</me:facs><me:dipl>a</me:dipl><me:norm/></choice></w></s>": "a",
    "<s><w><me:dipl>x</me:dipl> <me:norm>a</me:norm></w><me:punct>.</me:punct></s>": "a.",
    '<s><w next="#b">ru-</w><lb/><fw><w>2</w></fw><w xml:id="b">mah</w></s>': "rumah",
    '<s><w xml:id="a">ru</w><pc>-</pc><lb/><w prev="#a">mah</w></s>': "rumah",
    '<s><w part="I">a</w><pc force="strong">-</pc><lb/><w part="F">b</w></s>': "a-b",
    '<s><w part="I">a</w><w part="M">b</w><w part="F">c</w> <w>d</w></s>': "abc d",
    '<s><w next="#b">steht</w> <w>er</w> <w xml:id="b">auf</w></s>': "steht er auf",
    '<s><w>ru<pc force="weak">=</pc>\n<lb break="no"/>\nmah</w></s>': "rumah",
    '<l><w>a</w> <w part="I">ru</w></l><l><w part="F">mah</w> <w>b</w></l>': "a rumah|b",
    '<s><w>a</w> <hi>B</hi>an-\n<lb break="no"/>dung, "Kota Baru"...</s>': (
        'a Bandung, "Kota Baru"...'
    ),
    "<s><w>a</w></s><s><name>Bogor</name></s><p>Not marked.</p>": "a|Bogor",
    "<s><w>a</w><note>Not marked.</note> <stage><w>Exit</w></stage> <w>b</w></s>": "a b|Exit",
    '<l><s part="I"><w>a</w></s></l><l><s part="F"><w>b</w></s> <s><w>c</w></s></l>': "a b|c",
    '<p><s next="#b"><w>a</w></s> <s><w>c</w></s> <s xml:id="b"><w>b</w></s></p>': "a b|c",
    '<lg><l><w>a</w></l><l><w>b</w><pc unit="sentence">.</pc> <w>c</w></l></lg>': "a b.|c",
    "<div><w>a</w><p><w>b</w></p><w>c</w></div>": "a|b|c",
    "<s><w>The </w><w>cat</w><w>'s </w><w>here</w><c>.</c></s>": "The cat's here.",
    "<s>\n<w>a</w>\n<c> </c>\n<w>b</w>\n<pc>,</pc>\n<lb/><w>c</w></s>": "a b, c",
    '<s><w>a</w><w>b</w><pc join="left">,</pc><w>c</w></s>': "a b, c",
    "<s><w><w>at</w> <w>least</w></w></s>": "at least",
    '<s><w>a</w>\n<w>b</w>\n<w>c</w><w join="right">d</w>\n<pc join="left">.</pc></s>': "a b c d.",
    '<s><w>a</w> <num pos="Z">10 000</num></s>': "a 10 000",
    "<s><w>d<ex>eng</ex><am>~</am>an</w> <w>d<am>~</am></w></s>": "dengan d~",
    "<s><w>d<choice><am>~</am><ex>eng</ex></choice>an</w> y<am>~</am><ex>ang</ex></s>": (
        "dengan yang"
    ),
    '<s><w>a</w><ref target="#n">1</ref> <w>b<ref>2</ref></w> <w><ref>c</ref></w></s>': "a b c",
    '<s><w>a</w> <bibl>Ali <date>1990</date></bibl> <seg type="ipa">x</seg> <w>b</w></s>': "a b",
    '<s><label>(1)</label> <w>a</w> <q xml:lang="en">x</q> <gloss>y</gloss></s>': "a",
    '<s><w>a</w> <foreign xml:lang="la">et</foreign> <date>1 Mei</date></s>': "a et 1 Mei",
    '<s xml:lang="id"><w>a</w> <seg xml:lang="id">b</seg> <ref><w>c</w>, d</ref></s>': "a b c, d",
    '<s><w>a</w></s><div type="translation"><s>x</s></div><p xml:lang="en"><s>y</s></p>': "a",
}


@pytest.mark.parametrize(("body", "text"), EDITED.items())
def test_markup_is_read_by_its_rules_and_takes_analyses(tei, tmp_path, body, text):
    source = tei(body)
    assert texts(source) == text.split("|")
    written = analyse(source, output := tmp_path / "out.xml")
    assert list(map(layers, sentences(output))) == list(map(layers, written))
    before, after = ("".join(etree.parse(path).getroot().itertext()) for path in (source, output))
    assert after.split() == before.split()


def test_bare_text_keeps_the_marks_that_are_letters(tei):
    [sentence] = sentences(tei("<s><w>a</w> <name>Ma'</name>, ‘Kota Baru’ tida'. ),</s>"))
    assert " ".join(sentence.forms) == "a Ma' , ‘ Kota Baru ’ tida' . ) ,"


@pytest.mark.parametrize("block", ["s", "ab"])
@pytest.mark.parametrize(
    "markup",
    [
        '<seg type="translation">Mother sleeps</seg>',
        '<cit type="translation"><quote xml:lang="en">Mother sleeps</quote></cit>',
    ],
)
def test_a_translation_is_no_part_of_its_sentence(tei, filled, block, markup):
    source = tei(f"<{block}><w>Ibu</w> <w>tidur</w><ref>1</ref> {markup}</{block}>")
    [sentence] = sentences(source)
    assert (sentence.forms, sentence.value("translation")) == (["Ibu", "tidur"], "Mother sleeps")
    assert "the text of <ref>" in sentence.unread
    assert f"<ref>1</ref> {markup}" in filled(source).read_text("utf-8")


def test_only_a_whole_sentences_gloss_is_its_translation(tei):
    gloss = '<gloss xml:lang="en">x</gloss>'
    body = f"<s><w>a</w> <w>b</w>{gloss}</s><s><w>a</w>{gloss} <w>b</w>{gloss}</s>"
    first, second = sentences(tei(body))
    assert (first.value("translation"), second.value("translation")) == ("x", "")
    assert "the text of <gloss>" in second.unread


@pytest.mark.parametrize("name", ["edited", "contraction-and-tree", "speakers", "pointers"])
def test_the_cases_come_back_unchanged_or_annotated(cases, nlp, tmp_path, name):
    source = cases / "markup" / f"{name}.xml"
    write(read(source), output := tmp_path / "same.xml")
    assert etree.tostring(etree.parse(output)) == etree.tostring(etree.parse(source))
    annotate(nlp, source, output := tmp_path / "out.xml")
    assert texts(output) == texts(source)
    for sentence in sentences(output):
        assert all(map(any, zip(sentence.cells["upos"], sentence.cells["xpos"], strict=True)))
        assert all(sentence.cells["deprel"])


def test_an_edited_text(cases, filled, saved):
    source = saved("a.xml", (cases / "markup/edited.xml").read_text("utf-8"))
    first, second, third = sentences(source)
    assert " ".join(first.forms) == "Ibu tidur di rumah ."
    assert " ".join(second.forms) == "Ayah pergi ke Bandung 3 kali ."
    assert third.cells["lemma"] == ["", "buku", "dia", ""]
    assert third.text() == "Dia bukunya café"
    assert {"deleted text", "rejected readings", "named entities"} <= set(first.unread)
    written = filled(source).read_text("utf-8")
    for kept in ("<del><w>salah</w></del>", "<rdg><w>pigi</w></rdg>", "<fw><w>12</w></fw>"):
        assert kept in written
    assert '<w part="I" pos="NEW">ru</w><lb break="no"/><w part="F">mah</w>' in written
    assert '<name><w pos="NEW">Bandung</w></name>' in written


def test_a_contraction_and_a_tree(cases):
    [sentence] = sentences(cases / "markup/contraction-and-tree.xml")
    assert sentence.forms == ["re", "na", "el", "kalo"]
    assert sentence.text() == "re nal kalo"
    assert sentence.cells["upos"] == ["VERB", "ADP", "DET", "NOUN"]
    assert sentence.heads == [0, 4, 4, 1]
    assert sentence.cells["deprel"] == ["root", "case", "det", "obl"]
    assert sentence.unread == ["the ids of words"]


def test_a_real_treebank(shared_data, tmp_path):
    source = sentences(shared_data / "formats/siparl.tei.xml")
    assert sum(head >= 0 for sentence in source for head in sentence.heads) == 1014
    assert all(all(sentence.cells["upos"]) for sentence in source)
    write_sentences(source[::-1], tmp_path / "a.xml", "tei")
    assert list(map(layers, sentences(tmp_path / "a.xml"))) == list(map(layers, source[::-1]))


def test_labels_and_directions_stand_apart(cases):
    expected = ["Drums", "KING", "Kalo re.", "COOK", "Miru tena.", "KING", "Re!"]
    assert texts(cases / "markup/speakers.xml") == expected


@pytest.mark.parametrize(
    ("given", "tag", "written"),
    [
        ("mte:Ncfsn", "mte:Ncfsn", "mte:Ncfsn"),
        ("mte:Ncfsn", "Vmr", "mte:Vmr"),
        ("#n", "v", "#v"),
        ("#n #sg", "v pl", "#v #pl"),
        ("#n", "#", "##"),
        ("NN", "VB", "VB"),
    ],
)
def test_a_tag_is_written_as_the_file_writes_its_tags(cases, saved, filled, given, tag, written):
    text = (cases / "markup/pointers.xml").read_text("utf-8").replace("mte:Ncfsn", given)
    assert f'</w> <w ana="{written}">' in filled(saved("a.xml", text), tag).read_text("utf-8")


LINKED = """<s xml:id="s"><w xml:id="a">a</w> <w xml:id="b">b</w>
<linkGrp type="SRL" targFunc="head argument"><link type="ACT" target="#b #a"/></linkGrp>
<linkGrp type="dependency" targFunc="argument head" corresp="#s">
<link type="root" target="#a #s"/><link type="k_1" target="#b #{}"/></linkGrp></s>"""


def test_new_trees_take_the_style_of_the_file(tei, tmp_path):
    source = tei(LINKED.format("a") + '<s xml:id="t"><w xml:id="c">c</w></s>')
    assert sentences(source)[0].cells["deprel"] == ["root", "k_1"]
    analyse(source, tmp_path / "out.xml")
    written = (tmp_path / "out.xml").read_text("utf-8")
    assert '<link type="ACT" target="#b #a"/>' in written
    assert '<link type="nmod:poss" target="#b #a"/>' in written
    group = '<linkGrp corresp="#t" targFunc="argument head" type="dependency">'
    assert group + '<link type="root" target="#c #t"/></linkGrp>' in written


def test_a_removed_head_loses_its_link(tei, tmp_path):
    [sentence] = sentences(tei(LINKED.format("a")))
    sentence.heads, sentence.cells["deprel"] = [-1, -1], ["", ""]
    write_sentences([sentence], tmp_path / "out.xml", "tei")
    assert "dependency" not in (tmp_path / "out.xml").read_text("utf-8")


def test_docs_that_never_had_the_trees_leave_them(tei, tmp_path):
    [sentence] = sentences(tei(LINKED.format("a")))
    sentence.heads, sentence.cells["deprel"] = [-1, -1], ["", ""]
    del sentence.source["has_all_layers"]
    write_sentences([sentence], tmp_path / "out.xml", "tei")
    assert sentences(tmp_path / "out.xml")[0].heads == [0, 1]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (LINKED.format("z"), r"line 4.*'z', is no element.*sentence s"),
        (LINKED.format("b"), "line 1.*cycle"),
        (LINKED.format('a"/><link target="#b #s'), "line 4.*second head"),
        ('<w>a</w>\n<delSpan spanTo="#z"/><w>b</w>', "line 2.*spanTo"),
    ],
)
def test_broken_pointers_are_faults(tei, body, message):
    with pytest.raises(CorpusError, match=message):
        sentences(tei(body))


def test_glosses_arrive_from_a_sheet(cases, tmp_path):
    write(read(cases / "convert/glosses.csv"), tmp_path / "a.xml")
    [sentence] = sentences(tmp_path / "a.xml")
    assert sentence.values("gloss") == ["mother", "sleep"]
    assert sentence.value("translation") == "Mother sleeps"
    assert sentence.unread == []


CONLLU = """\
# newdoc id = first text
# sent_id = 1/a
# text_en = His book was read.
# note = checked
# text = bukunya dibaca.
1-2\tbukunya\t_\t_\t_\t_\t_\t_\t_\t_
1\tbuku\tbuku\tNOUN\tN|SG\tNumber=Sing\t3\tk_1\t_\tGloss=book|Translit=b|Chunk=B-NP
2\tnya\tdia\tPRON\t_\t_\t1\tnmod:poss\t_\tMSeg==nya|Chunk=I-NP
3\tdibaca\tbaca\tVERB\t_\t_\t0\troot\t_\tMSeg=di-baca|MGloss=PASS-read|SpaceAfter=No|Chunk=B-VP
4\t.\t.\tPUNCT\t_\t_\t3\t_\t_\tChunk=O

# newdoc id = second
# sent_id = 2
# text = membaca
1\tmembaca\t_\t_\tV\t_\t_\t_\t_\tMSeg=meN-baca

"""


def test_a_new_document_holds_all_that_tei_can(saved, tmp_path, caplog):
    write(read(saved("a.conllu", CONLLU)), tmp_path / "a.xml")
    write(read(tmp_path / "a.xml"), tmp_path / "out.conllu")
    assert (tmp_path / "out.conllu").read_text("utf-8") == CONLLU
    assert "Left out" not in caplog.text
    assert "<m>di</m><m>baca</m></w>" in (tmp_path / "a.xml").read_text("utf-8")


def test_a_selection_names_what_it_lost(cases, tmp_path, caplog):
    write(list(read(cases / "markup/edited.xml"))[1:], tmp_path / "a.xml")
    assert texts(tmp_path / "a.xml") == ["Ayah pergi ke Bandung 3 kali.", "Dia bukunya café"]
    assert "rejected readings" in caplog.text


def test_other_attributes_are_named_and_can_be_chosen(tei, tagged):
    source = tei('<s><w me:msa="xNC cN" hw="a" reg="A" me:x="y">a</w></s>')
    [sentence] = sentences(source)
    assert (sentence.cells["xpos"], sentence.cells["lemma"]) == (["xNC cN"], ["a"])
    assert sentence.unread == ['the attribute "reg"', 'the attribute "x"']
    assert tagged(source, columns="tag=me:x") == [["a/y"]]


STYLES = [
    {"pos": "NOUN"},
    {"ana": "#n"},
    {"msd": "Ncfsn"},
    {"type": "n"},
    {"pos": "N", "msd": "Ncfsn"},
    {"pos": "N", "msd": "Case=Nom"},
    {"pos": "NOUN", "msd": "Case=Nom|XPOS=Nc"},
    {"ana": "mte:Nc", "msd": "UPosTag=NOUN|Case=Nom"},
    {"msd": "UPosTag=NOUN"},
]


def document(rows):
    words = (" ".join(f'{key}="{value}"' for key, value in row.items()) for row in rows)
    return f"<TEI><text><s>{' '.join(f'<w {own}>a</w>' for own in words)}</s></text></TEI>"


def readings(path):
    names = ("upos", "xpos", "feats", "lemma")
    return [list(zip(*map(each.values, names), strict=True)) for each in sentences(path)]


@pytest.mark.parametrize("style", STYLES)
def test_no_word_changes_the_reading_of_another(saved, tmp_path, style):
    rng = random.Random(0)
    [before] = readings(saved("a.xml", document([style] * 5)))
    for _ in range(40):
        key = rng.choice(["pos", "ana", "ctag", "msd", "type", "hw"])
        odd = style | {key: rng.choice(["", "Sing", "a=b", "XPOS=Q", "UPosTag=X", "#x", "ADJ"])}
        source = saved("a.xml", document([odd] + [style] * 4))
        if "type" in style and odd.get("pos"):
            with pytest.raises(LowresError, match=r"pos and type.*--columns"):
                readings(source)
            continue
        assert readings(source)[0][1:] == before[1:], odd
        write(read(source), tmp_path / "out.xml")
        assert source.read_text("utf-8") in (tmp_path / "out.xml").read_text("utf-8")


@pytest.mark.parametrize("n_tagged", [2, 3, 30])
def test_pos_wins_over_type(saved, tagged, n_tagged):
    rows = [{"pos": "N", "type": "loan"}] * n_tagged + [{"type": "loan"}] * (30 - n_tagged)
    assert tagged(saved("a.xml", document(rows))) == [["a/N"] * n_tagged + ["a/"] * (30 - n_tagged)]


@pytest.mark.parametrize("size", [5, 12, 31])
@pytest.mark.parametrize(
    ("usual", "added", "columns"),
    [
        ({"type": "x"}, {"pos": "N"}, "tag=pos"),
        ({"ana": "#x"}, {"pos": "N"}, "tag=ana"),
        ({"ana": "#x"}, {"ctag": "N"}, "tag=ana"),
        ({"msd": "Nc"}, {"pos": "N"}, "tag=msd"),
        ({"hw": "x"}, {"lemma": "y"}, "lemma=hw"),
        ({"pos": "NOUN"}, {"msd": "Nc"}, "xpos=msd"),
        ({"pos": "NOUN"}, {"msd": "sg"}, "feats=msd"),
        ({"msd": "Case=Nom"}, {"msd": "Nc"}, "tag=msd"),
        ({}, {"type": "n"}, "tag=type"),
    ],
)
def test_a_refusal_lies_between_two_readings(saved, size, usual, added, columns):
    before = None
    for n in range(size + 1):
        source = saved("a.xml", document([usual | added] * n + [usual] * (size - n)))
        try:
            [now] = readings(source)
        except LowresError:
            assert sentences(source, columns=columns)
            now = None
        if before and now:
            assert now[: n - 1] + now[n:] == before[: n - 1] + before[n:], n
        before = now


@pytest.mark.parametrize("first", STYLES)
def test_each_document_of_a_corpus_is_read_as_it_is_alone(saved, first):
    for second in STYLES:
        parts = [document([first] * 2), document([second] * 5)]
        alone = [readings(saved("a.xml", part))[0] for part in parts]
        assert readings(saved("a.xml", f"<teiCorpus>{''.join(parts)}</teiCorpus>")) == alone


def test_nothing_is_written_that_is_too_large_to_read(cases, tmp_path, monkeypatch):
    monkeypatch.setattr(xml_files, "MAX_DOCUMENT_BYTES", 100)
    for name in ("a.xml", "a.flextext"):
        with pytest.raises(LowresError, match="cannot be read again"):
            write(read(cases / "convert/glosses.csv"), tmp_path / name)
    assert not list(tmp_path.iterdir())
