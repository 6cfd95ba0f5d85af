"""A sentence as words that point to one another, so that they can move without numbers to mend."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ..core.words import BLANK, NO_HEAD
from ..formats.sentence import TEXT_COLUMNS, Sentence
from .drafts import Draft

_DEPS = 8  # Its column in an empty node's line.


@dataclass(eq=False)
class Node:
    """A word, or an empty node, which has its CoNLL-U `line`.

    deps: its enhanced heads, each with the rest of its item in DEPS, such as `:nsubj`. An item
        whose head is no node of the sentence has None, and all its text.
    token: the range line of its multiword token, which the token's words share.
    guesses, left_blank: as in a `Draft`, by layer.
    """

    form: str = BLANK
    cells: dict[str, str] = field(default_factory=lambda: dict.fromkeys(TEXT_COLUMNS, BLANK))
    tag: str = BLANK
    head: "Node | None" = None
    deps: "list[tuple[Node | None, str]]" = field(default_factory=list)
    token: list[str] | None = None
    line: list[str] | None = None
    guesses: dict[str, float | None] = field(default_factory=dict)
    left_blank: set[str] = field(default_factory=set)

    def detach(self) -> None:
        self.head, self.cells["deprel"] = None, BLANK
        for layer in ("head", "deprel"):
            self.guesses.pop(layer, None)


ROOT = Node()


def words_in(nodes: Sequence[Node]) -> list[Node]:
    return [node for node in nodes if node.line is None]


def to_nodes(draft: Draft) -> list[Node]:
    """The words and empty nodes, in order."""
    sentence = draft.sentence
    words = [
        Node(form, {name: cells[i] for name, cells in sentence.cells.items()})
        for i, form in enumerate(sentence.forms)
    ]
    for word, tag in zip(words, sentence.tags, strict=False):
        word.tag = tag
    for word, head in zip(words, sentence.heads, strict=True):
        word.head = None if head == NO_HEAD else words[head - 1] if head else ROOT
    for (layer, i), prob in draft.guesses.items():
        words[i].guesses[layer] = prob
    for layer, i in draft.left_blank:
        words[i].left_blank.add(layer)
    for line in sentence.multiwords:
        token, (first, last) = list(line), map(int, line[0].split("-"))
        for word in words[first - 1 : last]:
            word.token = token
    by_id = {str(i): word for i, word in enumerate(words, 1)}
    by_id |= {line[0]: Node(line=list(line)) for line in sentence.empty_nodes}
    nodes = [by_id[id] for id in sorted(by_id, key=lambda id: list(map(int, id.split("."))))]
    by_id["0"] = ROOT
    for node in nodes:
        deps = node.line[_DEPS] if node.line else node.cells["deps"]
        for item in deps.split("|") if deps not in (BLANK, "_") else ():
            id = item.partition(":")[0]
            node.deps.append((by_id[id], item[len(id) :]) if id in by_id else (None, item))
    return nodes


def to_draft(nodes: Sequence[Node], like: Sentence) -> Draft:
    """Number the nodes afresh. Arcs to any other node are dropped. All else is as in `like`."""
    ids: dict[Node | None, tuple[int, ...]] = {ROOT: (0,), None: ()}
    n_words = n_empty = 0
    for node in nodes:
        n_words, n_empty = (n_words, n_empty + 1) if node.line else (n_words + 1, 0)
        ids[node] = (n_words, n_empty) if node.line else (n_words,)

    def id_of(node: Node | None) -> str:
        return ".".join(map(str, ids[node]))

    empty_nodes, words = [], words_in(nodes)
    for node in nodes:
        arcs = dict.fromkeys(arc for arc in node.deps if arc[0] in ids and arc[0] is not node)
        in_order = sorted(arcs, key=lambda arc: (ids[arc[0]], arc[1]))
        node.cells["deps"] = deps = "|".join(id_of(head) + rest for head, rest in in_order)
        if node.line:
            empty_nodes.append([id_of(node), *node.line[1:_DEPS], deps or "_", node.line[-1]])
        elif node.head not in ids:
            node.detach()
    ranges: dict[int, list[Node]] = {}
    for word in words:
        if word.token:
            ranges.setdefault(id(word.token), []).append(word)
    sentence = replace(
        like,
        forms=[word.form for word in words],
        heads=[ids[word.head][0] if word.head else NO_HEAD for word in words],
        cells={name: [word.cells[name] for word in words] for name in TEXT_COLUMNS},
        tags=[word.tag for word in words] if like.tags else [],
        multiwords=[
            [f"{id_of(own[0])}-{id_of(own[-1])}", *(own[0].token or ())[1:]]
            for own in ranges.values()
        ],
        empty_nodes=empty_nodes,
        lines=like.lines[:1] * len(words),
    )
    return Draft(
        sentence,
        {(layer, i): p for i, word in enumerate(words) for layer, p in word.guesses.items()},
        frozenset((layer, i) for i, word in enumerate(words) for layer in word.left_blank),
    )


def with_deps_following(draft: Draft, earlier: Draft) -> Draft:
    """Where DEPS repeats a word's arc in the `earlier` tree, make it repeat the corrected arc."""
    if draft.sentence.forms != earlier.sentence.forms or not draft.sentence.has("deps"):
        return draft
    nodes = to_nodes(draft)
    heads = [ROOT, *(words := words_in(nodes))]
    is_changed = False
    old_arcs = zip(earlier.sentence.heads, earlier.sentence.cells["deprel"], strict=True)
    for word, (head, label) in zip(words, old_arcs, strict=True):
        new_label = word.cells["deprel"]
        if head == NO_HEAD or not (word.head and new_label):
            continue
        for i, (own_head, rest) in enumerate(word.deps):
            # An enhanced label may add a case marker, as `obl:in` does.
            if own_head is heads[head] and f"{rest}:".startswith(f":{label}:"):
                word.deps[i] = word.head, rest if new_label == label else f":{new_label}"
                is_changed |= word.deps[i] != (own_head, rest)
    return to_draft(nodes, draft.sentence) if is_changed else draft
