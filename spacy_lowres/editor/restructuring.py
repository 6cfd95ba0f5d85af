"""Split and join words and sentences, keeping ids, ranges, DEPS and the text right."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import chain, count

from ..core.errors import LowresError
from ..core.layers import PREDICTED
from ..core.words import BLANK
from ..formats.sentence import (
    NO_SPACE_AFTER,
    Sentence,
    comments_of,
    key_and_value,
    multiword_row,
    with_items,
)
from .drafts import Draft, layers_of
from .edits import ancestors, typed
from .nodes import ROOT, Node, to_draft, to_nodes, words_in

_MISC = 9  # Its column in a range line.
# These describe a word's place in its sentence, which a change to its spelling leaves alone.
_OF_THE_PLACE = ("head", "deprel", "chunk")


def split_word(
    draft: Draft, word: int, text: str, *, as_multiword: bool, has_spacing: bool
) -> Draft:
    """Make a word of each part of `text`. The longest keeps the cells and the arcs.

    as_multiword: keep the word as one token, which the parts then need not spell.
    has_spacing: whether the format can say that no space follows a word.
    """
    nodes, parts = to_nodes(draft), typed(text).split(" ")
    old = words_in(nodes)[word]
    if len(parts) < 2:
        raise LowresError("Put a space where the word is to be split.")
    form, has_space = typed(old.form), _has_space(old)
    if as_multiword and not old.token:
        old.token = multiword_row(old.form, 0, 0, space_after=has_space)
    if not old.token and "".join(parts) != form.replace(" ", ""):
        raise LowresError(f"As tokens of their own, the parts must spell “{old.form}”.")
    main = parts.index(max(parts, key=len))
    new = [old if i == main else Node(token=old.token) for i in range(len(parts))]
    chunk = old.cells["chunk"]
    for i, (node, part) in enumerate(zip(new, parts, strict=True)):
        node.form, form = part, form.lstrip(" ").removeprefix(part)
        node.cells["chunk"] = f"I{chunk[1:]}" if i and chunk[:1] == "B" else chunk
        _copy_guess(old, node, "chunk")
        if has_spacing:
            _set_space(node, bool(old.token) or (form.startswith(" ") if form else has_space))
    nodes[nodes.index(old) : nodes.index(old) + 1] = new
    return _with_new_word(to_draft(nodes, draft.sentence), word + main)


def join_words(draft: Draft, word: int, *, has_spacing: bool) -> Draft:
    """Join a word and the next. The higher one in the tree keeps its cells, and gains all arcs."""
    nodes = to_nodes(draft)
    words = words_in(nodes)
    if word + 1 == len(words):
        raise LowresError("This is the last word, so there is none to join it with.")
    first, second = words[word : word + 2]
    if first.token is not second.token:
        raise LowresError("Only one of the two is in this multiword token. Join its words first.")
    token, heads = first.token, draft.sentence.heads
    is_second_higher = word + 1 in ancestors(heads, word) or (
        word not in ancestors(heads, word + 1) and _weight(second) > _weight(first)
    )
    kept, gone = (second, first) if is_second_higher else (first, second)
    form = first.form + " " * (has_spacing and not token and _has_space(first)) + second.form
    has_space = _has_space(second)
    if token and sum(other.token is token for other in words) == 2:
        form, has_space, kept.token = token[1], NO_SPACE_AFTER not in token[_MISC].split("|"), None
        kept.cells["misc"] = _joined_misc(kept.cells["misc"], token[_MISC])
    kept.form, kept.cells["chunk"] = form, first.cells["chunk"]
    _copy_guess(first, kept, "chunk")
    [others] = Sentence([BLANK], cells={"misc": [gone.cells["misc"]]}).values("misc")
    kept.cells["misc"] = _joined_misc(kept.cells["misc"], others)
    if has_spacing:
        _set_space(kept, has_space)
    nodes.remove(gone)
    for node in nodes:
        node.head = kept if node.head is gone else node.head
        node.deps = [(kept if head is gone else head, rest) for head, rest in node.deps]
    return _with_new_word(to_draft(nodes, draft.sentence), word)


def _copy_guess(source: Node, target: Node, layer: str) -> None:
    """A cell that is copied is a guess if its source is one."""
    if layer in source.guesses:
        target.guesses[layer] = source.guesses[layer]
    else:
        target.guesses.pop(layer, None)


def _weight(word: Node) -> tuple[bool, int]:
    return word.head is ROOT, len(word.form)


def _has_space(word: Node) -> bool:
    return NO_SPACE_AFTER not in word.cells["misc"].split("|")


def _set_space(word: Node, has_space: bool) -> None:
    word.cells["misc"] = with_items(word.cells["misc"], {"spacing": BLANK if has_space else "No"})


def _joined_misc(own: str, other: str) -> str:
    """Add the items whose keys are new."""
    keys = {item.partition("=")[0] for item in own.split("|")} | {"_", BLANK}
    new = (item for item in other.split("|") if item.partition("=")[0] not in keys)
    return "|".join(filter(None, [own, *new]))


def _with_new_word(draft: Draft, word: int) -> Draft:
    """The lemma, tags and glosses were those of another word, so they need confirming again."""
    filled = filter(draft.sentence.has, (name for name in PREDICTED if name not in _OF_THE_PLACE))
    return draft.releasing(((layer, word) for layer in layers_of(draft.sentence, filled)), prob=0.0)


def split_sentence(draft: Draft, word: int, taken_ids: Collection[str]) -> list[Draft]:
    """Start a new sentence at a word. Arcs between the two are dropped."""
    nodes, sentence = to_nodes(draft), draft.sentence
    words = words_in(nodes)
    if not word:
        raise LowresError("This word starts a sentence already.")
    if words[word].token and words[word].token is words[word - 1].token:
        raise LowresError("A sentence cannot start inside a multiword token.")
    if (chunk := words[word].cells["chunk"]).startswith("I"):
        words[word].cells["chunk"] = f"B{chunk[1:]}"
    own = [comment for comment in sentence.comments if key_and_value(comment)[0] == "text"]
    if id := sentence.value("sent_id"):
        own = comments_of({"sent_id": unused_id(id, taken_ids)}) + own
    at = nodes.index(words[word])
    parts = to_draft(nodes[:at], sentence), to_draft(nodes[at:], replace(sentence, comments=own))
    return list(map(_with_own_text, parts))


def unused_id(id: str, taken: Collection[str]) -> str:
    return next(new for new in chain([id], (f"{id}-{n}" for n in count(2))) if new not in taken)


def join_sentences(first: Draft, second: Draft, *, has_one_root: bool) -> Draft:
    """Join two sentences. If the first has a root, that of the second is left without a head."""
    if second.sentence.has("document"):
        raise LowresError("The next sentence starts another text.")
    early, late = to_nodes(first), to_nodes(second)
    if has_one_root and 0 in first.sentence.heads:
        for node in late:
            node.deps = [arc for arc in node.deps if arc[0] is not ROOT]
            if node.head is ROOT:
                node.detach()
    comments = _joined_comments(first.sentence.comments, second.sentence.comments)
    if any(key_and_value(comment)[0].startswith("newpar") for comment in second.sentence.comments):
        start = words_in(late)[0].cells
        start["misc"] = _joined_misc(start["misc"], "NewPar=Yes")  # UD's mark within a sentence.
    return _with_own_text(to_draft(early + late, replace(first.sentence, comments=comments)))


def _joined_comments(early: Sequence[str], late: Sequence[str]) -> list[str]:
    """The first sentence's id, and all other comments. Two translations become one."""
    joined = list(early)
    places = {key_and_value(comment)[0]: i for i, comment in enumerate(early)}
    for comment in late:
        key, value = key_and_value(comment)
        if key == "sent_id" or key.startswith("newpar") or comment in joined:
            continue
        if key in places and value:
            joined[places[key]] += f" {value}"
        else:
            joined.append(comment)
    return joined


def _with_own_text(draft: Draft) -> Draft:
    sentence = draft.sentence
    [text] = comments_of({"text": sentence.text()})
    comments = [text if key_and_value(own)[0] == "text" else own for own in sentence.comments]
    return replace(draft, sentence=replace(sentence, comments=comments))
