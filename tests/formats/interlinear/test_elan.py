"""ELAN files are read by their tiers' roles, and written back with all else intact."""

import pytest
from lxml import etree
from pympi import Eaf

from spacy_lowres import CorpusError, LowresError, annotate, convert, read, suggest, train, write
from spacy_lowres.formats.registry import read_sentences, write_sentences
from spacy_lowres.glossing.tiers import split_tier

TYPES = {
    "top": "",
    "one": "Symbolic_Association",
    "parts": "Symbolic_Subdivision",
    "timed": "Time_Subdivision",
    "within": "Included_In",
}


def eaf(*tiers):
    """A tier is `name type parent`, with its annotations: an id, a text, and an owner or times."""
    slots, lines = set(), []
    for heading, *annotations in tiers:
        name, kind, *parent = heading.split()
        above = f' PARENT_REF="{parent[0]}"' if parent else ""
        lines.append(f'<TIER TIER_ID="{name}" LINGUISTIC_TYPE_REF="{kind}"{above}>')
        last = {}
        for id, text, *place in annotations:
            if len(place) == 2:
                slots.update(place)
                tag, link = (
                    "ALIGNABLE",
                    'TIME_SLOT_REF1="ts{}" TIME_SLOT_REF2="ts{}"'.format(*place),
                )
            else:
                before = f' PREVIOUS_ANNOTATION="{last[place[0]]}"' if place[0] in last else ""
                tag, link, last[place[0]] = "REF", f'ANNOTATION_REF="{place[0]}"{before}', id
            lines.append(
                f'<ANNOTATION><{tag}_ANNOTATION ANNOTATION_ID="{id}" {link}>'
                f"<ANNOTATION_VALUE>{text}</ANNOTATION_VALUE></{tag}_ANNOTATION></ANNOTATION>"
            )
        lines.append("</TIER>")
    order = "".join(f'<TIME_SLOT TIME_SLOT_ID="ts{t}" TIME_VALUE="{t}"/>' for t in sorted(slots))
    for kind, constraint in TYPES.items():
        rule = f' CONSTRAINTS="{constraint}"' if constraint else ""
        lines.append(f'<LINGUISTIC_TYPE LINGUISTIC_TYPE_ID="{kind}"{rule}/>')
    return (
        '<ANNOTATION_DOCUMENT AUTHOR="" DATE="2020-01-01T00:00:00Z" FORMAT="3.0" VERSION="3.0" '
        'xmlns:x="http://www.w3.org/2001/XMLSchema-instance" x:noNamespaceSchemaLocation="a">\n'
        '<HEADER><MEDIA_DESCRIPTOR MEDIA_URL="a.wav" MIME_TYPE="audio/x-wav"/></HEADER>\n'
        f"<TIME_ORDER>{order}</TIME_ORDER>\n" + "\n".join(lines) + "\n</ANNOTATION_DOCUMENT>"
    )


GLOSSED = [
    ("ref@A top", ("a1", "s1", 0, 900)),
    ("tx@A one ref@A", ("a2", "Kalomi tusi.", "a1")),
    ("wd@A parts tx@A", ("a3", "Kalomi", "a2"), ("a4", "tusi.", "a2")),
    ("mb@A parts wd@A", ("a5", "kalo", "a3"), ("a6", "-mi", "a3"),
     ("a7", "tu", "a4"), ("a8", "=si", "a4")),
    ("ge@A one mb@A", ("a9", "dog", "a5"), ("a10", "PL", "a6"),
     ("a11", "go", "a7"), ("a12", "=DS", "a8")),
    ("ps@A one mb@A", ("a13", "n", "a5"), ("a14", "num", "a6")),
    ("source@A one mb@A", ("a15", "loan", "a6")),
    ("ft@A one ref@A", ("a16", "Dogs go.", "a1")),
    ("tx@B top", ("a17", "Tusi, kalo!", 500, 1200)),
    ("noise top", ("a18", "a door", 0, 100)),
]  # fmt: skip


def sentences(path, **reading):
    return list(read_sentences(path, reading))


def annotations(path):
    """Each annotation's tier, attributes and text, by its id."""
    return {
        e.get("ANNOTATION_ID"): (
            e.getparent().getparent().get("TIER_ID"),
            dict(e.attrib),
            e[0].text,
        )
        for e in etree.parse(path).iterfind("TIER/ANNOTATION/*")
    }


def tiers(path):
    """The texts on each tier, as pympi reads them."""
    found = Eaf(str(path), suppress_version_warning=True).tiers
    return {
        name: [value[2] for value in timed.values()] + [value[1] for value in referring.values()]
        for name, (timed, referring, _, _) in found.items()
    }


@pytest.fixture
def glossed(saved):
    return saved("a.eaf", eaf(*GLOSSED))


@pytest.fixture
def edited(tmp_path):
    """Write a file back with new cells in one sentence, and check that they read back."""

    def edit(path, number=0, tags=None, **cells):
        corpus = sentences(path)
        corpus[number].set_tiers(cells)
        corpus[number].tags = tags or corpus[number].tags
        write_sentences(corpus, output := tmp_path / "out.eaf", "elan")
        for before, after in zip(corpus, sentences(output), strict=True):
            assert (after.forms, after.tags, after.comments) == (
                before.forms,
                before.tags,
                before.comments,
            )
            for name in ("morphemes", "morpheme_glosses", "gloss"):
                assert after.values(name) == before.values(name)
        return output

    return edit


def test_times_speakers_and_analyses_reach_conllu(glossed, tmp_path, caplog):
    convert(glossed, output := tmp_path / "a.conllu")
    first, second = output.read_text("utf-8").strip().split("\n\n")
    assert first.split("\n") == [
        *("# sent_id = s1", "# speaker = A", "# begin_ms = 0", "# end_ms = 900"),
        *("# translation = Dogs go.", "# text = Kalomi tusi."),
        "1\tKalomi\t_\t_\tn-num\t_\t_\t_\t_\tGloss=dog-PL|MSeg=kalo-mi",
        "2\ttusi\t_\t_\t_\t_\t_\t_\t_\tGloss=go=DS|MSeg=tu=si|SpaceAfter=No",
        "3\t.\t_\t_\t_\t_\t_\t_\t_\t_",
    ]
    assert "# sent_id = a17\n# speaker = B\n" in second
    assert "# text = Tusi, kalo!" in second
    assert 'the tier "source@A", the tier "noise", media files' in caplog.text
    assert "'noise' was not taken for speech" in caplog.text


def test_a_file_with_no_changes_comes_back_byte_for_byte(glossed, tmp_path):
    write(read(glossed), output := tmp_path / "b.eaf")
    assert output.read_bytes() == glossed.read_bytes()


@pytest.mark.parametrize(
    ("cells", "changes"),
    [
        ({"morpheme_glosses": ["hound-PL", "go=SS", ""]}, {"a9": "hound", "a12": "=SS"}),
        ({"morpheme_glosses": ["", "go=DS", ""]}, {"a9": None, "a10": None}),
        ({"morphemes": ["kalu-mi", "tu=si", ""]}, {"a5": "kalu"}),
        ({"morphemes": ["kalo-mi", "", ""]}, {"a7": None, "a8": None}),
        ({"morphemes": ["", "tu=si", ""]}, {"a5": None, "a6": None}),
        ({"tags": ["n-pl", "", ""]}, {"a14": "pl"}),
        ({"tags": ["", "", ""]}, {"a13": None, "a14": None}),
    ],
)
def test_only_the_changed_cells_change(glossed, edited, cells, changes):
    before = annotations(glossed)
    expected = before | {id: (*before[id][:2], text) for id, text in changes.items()}
    assert annotations(edited(glossed, **cells)) == expected


def test_a_morpheme_that_stays_keeps_what_other_tiers_have(glossed, edited):
    cells = {"morphemes": ["ka-lo-mi", "tusi", ""], "morpheme_glosses": ["a-dog-PL", "went", ""]}
    found = annotations(edited(glossed, tags=["p-n-num", "", ""], **cells))
    assert found["a6"][2] == "-mi"
    assert found["a15"] == annotations(glossed)["a15"]
    assert "a8" not in found
    assert "a12" not in found


def test_a_morpheme_that_goes_leaves_what_other_tiers_have(glossed, edited):
    cells = {"morphemes": ["", "tu=si", ""], "morpheme_glosses": ["", "go=DS", ""]}
    found = annotations(edited(glossed, tags=["", "", ""], **cells))
    assert "a5" not in found
    assert found["a6"][2] is None
    assert found["a15"][2] == "loan"
    assert "PREVIOUS_ANNOTATION" not in found["a6"][1]


def test_glosses_that_do_not_fit_are_reported(glossed, tmp_path, caplog):
    corpus = sentences(glossed)
    corpus[0].set_tiers({"morpheme_glosses": ["a-b-c", "go=DS", ""]})
    write_sentences(corpus, output := tmp_path / "b.eaf", "elan")
    assert "glosses that do not have a part for each" in caplog.text
    assert output.read_bytes() == glossed.read_bytes()


def test_translations_are_changed_and_added(glossed, tmp_path):
    corpus = sentences(glossed)
    for sentence in corpus:
        sentence.comments = ["# translation = New."]
    write_sentences(corpus, output := tmp_path / "b.eaf", "elan")
    assert tiers(output)["ft@A"] == tiers(output)["translation@B"] == ["New."]


def test_a_transcript_gains_tiers(glossed, edited):
    cells = {"morphemes": ["tu=si", "", "kalo", ""], "morpheme_glosses": ["go=DS", "", "dog", ""]}
    output = edited(glossed, 1, tags=["v=c", "", "n", ""], **cells)
    assert annotations(glossed).items() <= annotations(output).items()
    assert {name: texts for name, texts in tiers(output).items() if name not in tiers(glossed)} == {
        "word@B": ["Tusi", ",", "kalo", "!"],
        "morph@B": ["tu", "=si", "kalo"],
        "gloss@B": ["go", "=DS", "dog"],
        "pos@B": ["v", "c", "n"],
    }
    last = etree.parse(output).findtext("HEADER/PROPERTY[@NAME='lastUsedAnnotationId']")
    assert int(last) == len(annotations(output))


def test_a_bare_transcript_is_tagged(glossed, cases, tmp_path):
    nlp = train(glossed, "fast")
    annotate(nlp, cases / "work" / "tiny.eaf", output := tmp_path / "b.eaf")
    [sentence] = sentences(output)
    assert sentence.forms == ["kolo", "mirata"]
    assert all(sentence.tags)


def test_words_and_morphemes_may_divide_the_time(saved, edited, caplog):
    path = saved("a.eaf", eaf(
        ("speech top", ("a1", "kalomi tu", 0, 900), ("a2", "tu kalo", 900, 1500)),
        ("bits timed speech", ("a4", "tu", 400, 900), ("a3", "kalomi", 0, 400)),
        ("morphs within bits", ("a5", "kalo", 10, 200), ("a6", "-mi", 210, 390)),
    ))  # fmt: skip
    assert [each.values("morphemes") for each in sentences(path)] == [["kalo-mi", ""], ["", ""]]
    assert tiers(edited(path, 1, tags=["V", "N"]))["bits"] == ["tu", "kalomi", "tu", "kalo"]
    corpus = sentences(path)
    corpus[0].set_tiers({"morphemes": ["ka-lo-mi", ""]})
    write_sentences(corpus, output := path.with_name("b.eaf"), "elan")
    assert 'new times on the tier "morphs"' in caplog.text
    assert annotations(output) == annotations(path)


def test_the_names_from_fieldworks_are_known(saved):
    path = saved("a.eaf", eaf(
        ("interlinear-text-title-en top", ("a0", "A story", 0, 900)),
        ("A_phrase-segnum-en top", ("a1", "1", 0, 900)),
        ("A_phrase-gls-id one A_phrase-segnum-en", ("a2", "Anjing.", "a1")),
        ("A_word-txt-ps parts A_phrase-segnum-en", ("a3", "kalo", "a1")),
        ("A_word-gls-id one A_word-txt-ps", ("a4", "anjing", "a3")),
        ("A_word-pos-en one A_word-txt-ps", ("a5", "N", "a3")),
        ("A_morph-txt-ps parts A_word-txt-ps", ("a6", "kalo", "a3")),
        ("A_morph-cf-ps one A_morph-txt-ps", ("a7", "kalu", "a6")),
        ("A_morph-gls-en one A_morph-txt-ps", ("a8", "dog", "a6")),
        ("A_morph-msa-en one A_morph-txt-ps", ("a9", "n", "a6")),
    ))  # fmt: skip
    [sentence] = sentences(path)
    names = (
        "sent_id",
        "translation",
        "xpos",
        "gloss",
        "morphemes",
        "morpheme_glosses",
        "morpheme_tags",
    )
    assert list(map(sentence.value, names)) == ["1", "Anjing.", "N", "anjing", "kalo", "dog", "n"]


def test_a_cleared_gloss_does_not_change_the_tier_that_is_read(saved, edited):
    rival = ("glosa@A one mb@A", *((f"b{i}", "x", f"a{i}") for i in range(5, 9)))
    path = saved("a.eaf", eaf(rival, *GLOSSED))
    assert tiers(edited(path, morpheme_glosses=["dog-PL", "", ""]))["glosa@A"] == ["x"] * 4


def test_columns_settle_a_doubt(saved):
    path = saved("a.eaf", eaf(("Ana top", ("a1", "kalo", 0, 9)), ("Juan top", ("a2", "tu", 5, 20))))
    with pytest.raises(LowresError, match=r"(?s)text=Ana.*Ana \(1 filled\)\n  Juan"):
        sentences(path)
    assert [each.forms for each in sentences(path, columns="text=Juan")] == [["tu"]]
    assert len(sentences(path, columns="text=Ana+Juan")) == 2


def test_columns_name_tiers_or_leave_them_unread(glossed):
    first = sentences(glossed, columns="gloss=source,tag=-")[0]
    assert first.values("morpheme_glosses")[0] == "_-loan"
    assert not any(first.tags)
    for columns, cause in (
        ("gloss=x", "no tier is named 'x'"),
        ("gloss=ft", "cannot have the role"),
    ):
        with pytest.raises(LowresError, match=cause):
            sentences(glossed, columns=columns)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('ANNOTATION_REF="a7"', 'ANNOTATION_REF="a99"', "is under none of 'mb@A'"),
        ('ANNOTATION_ID="a9"', 'ANNOTATION_ID="a1"', "used twice"),
        ('TIME_VALUE="900"', 'TIME_VALUE="soon"', "a number of milliseconds"),
        ('TIME_SLOT_REF1="ts500"', 'TIME_SLOT_REF1="x"', "time slot is not in the file"),
        ('PARENT_REF="tx@A"', 'PARENT_REF="mb@A"', "under no top tier"),
        ("ANNOTATION_DOCUMENT", "other", "not an ELAN file"),
    ],
)
def test_a_fault_is_given_with_its_line(saved, old, new, cause):
    with pytest.raises(CorpusError, match=rf"a\.eaf\D+\d+: .*{cause}"):
        sentences(saved("a.eaf", eaf(*GLOSSED).replace(old, new)))


def test_another_format_becomes_a_new_file(glossed, tmp_path, caplog):
    convert(glossed, first := tmp_path / "a.conllu")
    convert(first, new := tmp_path / "new.eaf")
    convert(new, second := tmp_path / "b.conllu")
    assert second.read_text("utf-8") == first.read_text("utf-8")
    assert "placeholders" not in caplog.text


def test_sentences_with_no_times_get_placeholders(saved, tmp_path, caplog):
    source = saved("a.sfm", "\\id Story\n\\ref 1\n\\tx Dr. tu\n\\whole Dr.\n\\nt Slow.\n")
    convert(source, output := tmp_path / "a.eaf")
    [sentence] = sentences(output)
    assert sentence.forms == ["Dr.", "tu"]
    assert sentence.value("document") == "Story"
    assert sentence.values("comments") == ["# note = Slow."]
    assert "placeholders" in caplog.text


@pytest.mark.parametrize(
    ("name", "words", "glosses"),
    [("sanzhi", "grammatical_words", "gloss"), ("aingae", "A'ingae", "Gloss")],
)
def test_the_specimens_have_the_counts_of_pympi(shared_data, tmp_path, name, words, glosses):
    source = shared_data / "formats" / f"{name}.eaf"
    corpus, expected = sentences(source), tiers(source)
    # Only the brackets of `[AUD]` are split off.
    forms = [form for each in corpus for form in each.forms if form not in "[]"]
    assert sorted(forms) == sorted(word.strip("[]") for word in expected[words])
    own = [cell for each in corpus for cell in each.values("gloss")]
    parts = [p for s in corpus for cell in s.values("morpheme_glosses") for p in split_tier(cell)]
    assert sum(map(bool, own + parts)) == sum(map(bool, expected[glosses]))
    write(read(source), output := tmp_path / "a.eaf")
    assert output.read_bytes() == source.read_bytes()


def test_what_a_model_writes_is_valid(shared_data, glossed, tmp_path):
    schema = etree.XMLSchema(file=str(shared_data / "formats" / "schemas" / "EAFv3.0.xsd"))
    nlp = train(glossed, "fast")
    annotate(nlp, glossed, drafted := tmp_path / "drafted.eaf")
    write(suggest(nlp, glossed, 1), chosen := tmp_path / "chosen.eaf")
    for path in (drafted, chosen):
        schema.assertValid(etree.parse(path))
        assert "go" in tiers(path)["gloss@B"]
        assert sentences(path)[-1].comments[:4] == sentences(glossed)[-1].comments[:4]
        assert etree.parse(path).find("HEADER/MEDIA_DESCRIPTOR").get("MEDIA_URL") == "a.wav"
