"""Find the row whose sentence id is mistyped, in a sheet whose rows are otherwise in order."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from .blocks import WORD_KINDS, Block, Blocks
from .cells import RowKind

# A sheet counts as in order if this many word numbers rise by one for each that jumps.
_MIN_STEPS_PER_JUMP = 10


def flag_ids_by_word_numbers(blocks: Blocks) -> Blocks:
    """Report as a fault each lone row whose word number continues a sentence with another id."""
    numbers = (number for block in blocks() for number in block.numbers)
    steps = Counter(after == before + 1 for before, after in pairwise(numbers) if after > 1)
    if steps[True] < _MIN_STEPS_PER_JUMP * steps[False]:
        return blocks
    uses: Counter[str] = Counter()
    n_changes = 0
    for run in _counting_runs(blocks()):
        uses.update({block.name for block in run})
        n_changes += len(run) - 1
    if not 0 < 2 * n_changes <= steps[True]:
        return blocks

    def marked() -> Iterator[Block]:
        for run in _counting_runs(blocks()):
            sizes: Counter[str] = Counter()
            for block in run:
                sizes[block.name] += block.n_words
            # Between two single words, the odd id is the one that another sentence has too.
            name = max(sizes, key=lambda name: (sizes[name], -uses[name]))
            odd = [block for block in run if block.name != name and block.n_words <= 1]
            yield from [_faulty_block(run, odd[0], name)] if odd else run

    return marked


def _counting_runs(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    """Group adjacent blocks through which the word numbers keep rising by one.

    A multiword token's row that stands alone goes with the word below it.
    """
    run: list[Block] = []
    wordless: list[Block] = []
    for block in blocks:
        if not block.n_words:
            wordless.append(block)
            continue
        if run and not (run[-1].numbers and block.numbers[:1] == [run[-1].numbers[-1] + 1]):
            yield run
            run = []
        run += [*wordless, block]
        wordless = []
    yield from filter(None, (run, wordless))


def flag_ids_by_neighbours(blocks: Blocks) -> Blocks:
    """Report as a fault each lone row that has another sentence's rows on both sides.

    The sheet's first id is exempt, since a pasted sheet starts again with it.
    """

    def marked() -> Iterator[Block]:
        window: list[Block] = []
        first = None
        for block in blocks():
            first = first or block.name
            window.append(block)
            if len(window) < 3:
                continue
            above, odd, below = window
            is_one_sentence = above.name == below.name and below.document in ("", above.document)
            is_lone = len(odd.rows) == odd.n_words == 1 and above.name not in (odd.name, first)
            if is_one_sentence and is_lone and above.kinds[-1] in WORD_KINDS:
                window = [_faulty_block(window, odd, above.name)]
            else:
                yield window.pop(0)
        yield from window

    return marked


def _faulty_block(parts: Sequence[Block], odd: Block, name: str) -> Block:
    line = odd.of_kind(*WORD_KINDS, RowKind.NON_WORD)[0][0]
    cause = f"the sentence id is {odd.name!r}, but the row stands among those of {name!r}"
    advice = "Correct the id, unless the rows have been sorted"
    whole = Block.merged(parts, name)
    whole.fault = parts[0].fault or (line, f"{cause}. {advice}")
    return whole
