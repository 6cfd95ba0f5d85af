"""Rebuild `treebanks/` of the data folder from the Universal Dependencies repositories.

    python -m benchmarks.data DATA_FOLDER [--source URL]

It cannot rebuild `tagged/`. Those corpora were converted from other formats, each by a script of
its own that is no part of this project.
"""

import argparse
import random
from pathlib import Path
from typing import NamedTuple
from urllib.error import URLError
from urllib.request import urlopen

SOURCE = "https://raw.githubusercontent.com/UniversalDependencies"
SMALL_SIZE = 100
_TEXT = "# text = "


class Treebank(NamedTuple):
    """tests: the official files that we test on.
    redrawn: if set, the test set is instead so many sentences drawn from training and test files.
    """

    name: str
    repository: str
    commit: str
    tests: tuple[str, ...] = ("test",)
    redrawn: int = 0

    def fetch(self, source: str, *splits: str) -> list[str]:
        """The sentences of those files, each as its lines."""
        sentences = []
        for split in splits:
            url = f"{source}/{self.repository}/{self.commit}/{self.name}-ud-{split}.conllu"
            try:
                with urlopen(url, timeout=60) as response:
                    sentences += response.read().decode("utf-8").strip("\n").split("\n\n")
            except URLError as error:
                raise SystemExit(f"Cannot fetch {url}: {error.reason}") from error
        return sentences


TREEBANKS = (
    Treebank("id_csui", "UD_Indonesian-CSUI", "41dd7f2"),
    Treebank("ota_dudu", "UD_Ottoman_Turkish-DUDU", "40269aa", redrawn=500),
    Treebank("te_mtg", "UD_Telugu-MTG", "fea14d1", tests=("dev", "test")),
    Treebank("ug_udt", "UD_Uyghur-UDT", "24eb080"),
)
# A modern relative whose training file is kept beside a treebank.
DONORS = {"ota_dudu": Treebank("tr_imst", "UD_Turkish-IMST", "bcd48da")}


def draw(sentences: list[str], size: int, *, seed: int) -> tuple[list[str], list[str]]:
    """A sample and the rest, both in their old order."""
    drawn = set(random.Random(seed).sample(range(len(sentences)), size))
    rest = [sentence for i, sentence in enumerate(sentences) if i not in drawn]
    return [sentences[i] for i in sorted(drawn)], rest


def text_of(sentence: str) -> str:
    return next(line for line in sentence.split("\n") if line.startswith(_TEXT))[len(_TEXT) :]


def rebuild(treebank: Treebank, source: str, folder: Path) -> None:
    train, test = treebank.fetch(source, "train"), treebank.fetch(source, *treebank.tests)
    if treebank.redrawn:
        test, train = draw(train + test, treebank.redrawn, seed=0)
    small, others = draw(train, SMALL_SIZE, seed=1)
    corpora = {"train": train, "test": test, f"train-{SMALL_SIZE}": small}
    if donor := DONORS.get(treebank.name):
        corpora[f"donor-{donor.name}"] = donor.fetch(source, "train")
    texts = {f"{name}.conllu": "\n\n".join(part) + "\n\n" for name, part in corpora.items()}
    # Some sentences recur, and unannotated input must not hold any that is trained or tested on.
    used = set(map(text_of, small + test))
    texts["raw.txt"] = "".join(text + "\n" for text in map(text_of, others) if text not in used)
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8", newline="\n")


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path)
    arguments.add_argument("--source", default=SOURCE, help="holds REPOSITORY/COMMIT/FILE")
    options = arguments.parse_args()
    for treebank in TREEBANKS:
        folder = options.data / "treebanks" / treebank.name
        rebuild(treebank, options.source, folder)
        print(f"Wrote {folder}")


if __name__ == "__main__":
    main()
