import subprocess
import sys
import zipfile

import pytest

from spacy_lowres import LowresError, annotate, read
from spacy_lowres.core import limits
from spacy_lowres.core.limits import check_tags

# Once the imports are done, each file gets 300 MB more and all get a minute of CPU time.
CAPPED = """
import resource, sys
import lxml.etree, openpyxl
from spacy_lowres import LowresError, read

in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 300 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
for path in sys.argv[1:]:
    try:
        print(sum(1 for _ in read(path)))
    except LowresError as error:
        print(str(error).splitlines()[0])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")
def test_input_past_a_limit_is_refused_within_bounds(tmp_path):
    entities = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(10))
    endless = "the sentence is over the limit of 50,000 words"
    cases = {
        "words.tsv": ("a\tN\n" * (limits.MAX_SENTENCE_WORDS + 1), endless),
        "endless.tsv": ("a\tN\n" * 5_000_000, endless),
        "endless.conllu": ("2\ta\t_\tX\t_\ta=b\t_\t_\t_\t_\n" * 2_000_000, endless),
        "endless.csv": ("sentence,word\n" + "1,a\n" * 300_000, endless),
        "words.txt": ("a/N " * (limits.MAX_SENTENCE_WORDS + 1), endless),
        "word.tsv": ("a" * (limits.MAX_WORD_CHARACTERS + 1) + "\tN\n", "the word is over"),
        "line.tsv": ("a" * 50_000_000, "the line is over"),
        "deep.xml": ("<TEI>" + "<p>" * 100_000, "nested beyond the limit of 256"),
        "entities.xml": (
            f'<!DOCTYPE TEI [<!ENTITY e0 "ha">{entities}]><TEI><w>&e10;</w></TEI>',
            "the entities expand beyond",
        ),
        "packed.xlsx": ("", "unpacks to over the limit of 200 MB"),
    }
    for name, (text, _) in cases.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    with (
        zipfile.ZipFile(
            tmp_path / "packed.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1
        ) as book,
        book.open("xl/sharedStrings.xml", "w") as part,
    ):
        for _ in range(limits.MAX_DOCUMENT_BYTES // 10**6 + 1):
            part.write(b" " * 10**6)
    command = [sys.executable, "-c", CAPPED, *(tmp_path / name for name in cases)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, check=True)
    for (name, (_, cause)), line in zip(cases.items(), result.stdout.splitlines(), strict=True):
        assert name in line
        assert cause in line


@pytest.mark.parametrize("format", [None, "lines"])
def test_text_of_any_length_is_written_whole_and_read_again(tmp_path, format):
    import spacy

    text = "a " * 60_000 + "b" * (limits.MAX_LINE_CHARACTERS // 10)
    (tmp_path / "a.txt").write_text(text, encoding="utf-8")
    annotate(spacy.blank("xx"), tmp_path / "a.txt", tmp_path / "a.conllu", format=format)
    words = [token.text for doc in read(tmp_path / "a.conllu") for token in doc]
    assert "".join(words) == text.replace(" ", "")


def test_a_column_of_words_or_ids_is_no_tagset():
    words, tags = [f"w{i % 150}" for i in range(600)], [f"T{i % 40}" for i in range(600)]
    check_tags(words, tags)
    check_tags(words[:20], words[:20])
    for forms, wrong in [(words, list(map(str, range(600)))), (tags, words)]:
        with pytest.raises(LowresError, match=r"too many to be tags.*--columns"):
            check_tags(forms, wrong)
