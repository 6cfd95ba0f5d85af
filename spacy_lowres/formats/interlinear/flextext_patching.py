"""Change the analyses of FieldWorks' words, and touch nothing that has not changed."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ...core.progress import logger
from ...core.words import BLANK
from ...glossing.tiers import as_typed, line_up
from ..losses import Losses
from ..morphemes import MISFIT_TAGS, fill_gaps, has_parts, is_complete, with_gaps
from ..xml.files import check_xml_text, text_of
from .categories import new_tags_are_joined
from .flextext_items import InterlinearText, guesses, morphs_of
from .flextext_languages import Languages
from .flextext_morphs import MORPH_TIERS, FlexMorph, morphs_from

# The order of the children of a word and of a morph, as FieldWorks writes them.
_ORDER = ("txt", "cf", "hn", "variantTypes", "morphemes", "gls", "glsAppend", "msa", "pos")


class WordUpdate(NamedTuple):
    """A <word> with its cells by layer, as it has them and as it should. `pos` is its category.

    tag: the sentence's tag for it, which may be its category or its morphemes' joined.
    tag_as_read: that tag when the word was read, or a blank if it is new to the file.
    may_be_category: false if a model predicted `tag`, and never saw it as a word's own category.
    """

    element: Any
    text: InterlinearText
    old: dict[str, str]
    new: dict[str, str]
    tag: str
    tag_as_read: str
    may_be_category: bool


def update_words(
    words: Sequence[WordUpdate], languages: Mapping[InterlinearText, Languages], losses: Losses
) -> None:
    """Update all the words of an output, and warn of those that FieldWorks would not import."""
    joined, categories = new_tags_are_joined(words), {word.old["pos"] for word in words}
    n_unglossed = 0
    for word in words:
        is_joined = (joined and word.tag not in categories) or not word.may_be_category
        was_analysed = _has_analysis(word.element)
        _update_word(word, languages[word.text], losses, joined=is_joined)
        if not was_analysed and _has_analysis(word.element):
            n_unglossed += not _has_item(word.element, "gls")
    if n_unglossed:
        logger.warning(
            "FieldWorks imports the category and morphemes of a new word only if the word has a "
            "gloss. Words that are written without one: %d. Gloss them before you import the file.",
            n_unglossed,
        )


def _has_item(word: Any, kind: str) -> bool:
    """Whether the word has this item approved, in any writing system."""
    items = word.iterfind(f"item[@type='{kind}']")
    return any(text_of(item) and item not in guesses(word) for item in items)


def _has_analysis(word: Any) -> bool:
    return bool(morphs_of(word)) or _has_item(word, "pos")


def _place_tag(word: WordUpdate, losses: Losses, *, joined: bool) -> dict[str, str]:
    """The cell that a changed tag goes to: the word's category, or its morphemes' tags."""
    old, tag = word.old, word.tag
    # A joined tag that was read, and is now changed or cleared, stands for the whole tier.
    if word.tag_as_read and not old["pos"] and (joined or not tag):
        return {"morpheme_tags": with_gaps(tag)}
    if not tag or (is_complete(tag) and not joined):
        return {"pos": tag}
    if old["pos"] and word.may_be_category and is_complete(tag) and not has_parts(tag):
        return {"pos": tag}
    tags = with_gaps(fill_gaps(word.new["morpheme_tags"], tag))
    if not (word.new["morphemes"] or word.new["morpheme_glosses"] or morphs_of(word.element)):
        losses.add("tags that are not words' own categories, on words that have no morphemes")
        return {}
    if with_gaps(tag) and tags == word.new["morpheme_tags"] != tag:
        losses.add("joined tags that differ from those which the morphemes have")
    return {"morpheme_tags": tags}


def _update_word(word: WordUpdate, languages: Languages, losses: Losses, *, joined: bool) -> None:
    element, old, new = word.element, word.old, word.new | {"pos": word.old["pos"]}
    if word.tag != word.tag_as_read:
        new |= _place_tag(word, losses, joined=joined)
    if new["gloss"] not in (BLANK, old["gloss"]) and not is_complete(new["gloss"]):
        losses.add("words' glosses that have gaps")
        new["gloss"] = old["gloss"]
    changed = {name for name in ("pos", "gloss", *MORPH_TIERS) if new[name] != old[name]}
    if not changed:
        return
    if element.find("item[@type='txt']") is None:
        kind = "tags" if changed <= {"pos", "morpheme_tags"} else "glosses and morphemes"
        losses.add(f"the {kind} of punctuation, which has none in FieldWorks")
        return
    morphs = _fitting_morphs(word, new, changed, losses)
    if changed:
        _remove_guesses(element)
    if not changed.isdisjoint(MORPH_TIERS):
        _set_morphs(word, morphs, changed, languages)
    # FieldWorks imports the morphemes and the category only of a word that has a gloss.
    is_analysed = "morpheme_glosses" in changed and not is_complete(old["morpheme_glosses"])
    if is_analysed and not (new["gloss"] or old["gloss"]) and is_complete(new["morpheme_glosses"]):
        new["gloss"] = as_typed(new["morpheme_glosses"])
    for name, kind in (("gloss", "gls"), ("pos", "pos")):
        if new[name] != old[name]:
            _set_item(element, kind, new[name], languages["word", kind])


def _fitting_morphs(
    word: WordUpdate, new: Mapping[str, str], changed: set[str], losses: Losses
) -> list[FlexMorph]:
    """The word's new morphs. A tier that does not fit them is taken out of `changed`."""
    morphemes, glosses, tags, entries = (new[name] for name in (*MORPH_TIERS, "morpheme_entries"))
    old_glosses, has_morphs = word.old["morpheme_glosses"], bool(morphs_of(word.element))
    is_cut_as_before = bool(morphemes) and "morphemes" not in changed
    if is_cut_as_before and glosses not in (BLANK, old_glosses) and not line_up(morphemes, glosses):
        losses.add("glosses that do not have a part for each of their word's morphemes")
        changed.remove("morpheme_glosses")
        glosses = old_glosses
    # Tags alone would make morphs that stand for nothing.
    has_morphs = has_morphs or bool(morphemes or glosses)
    morphs = morphs_from(morphemes, glosses, tags * has_morphs, entries)
    if tags and "morpheme_tags" in changed and not any(morph.msa for morph in morphs):
        losses.add(MISFIT_TAGS)
        changed.remove("morpheme_tags")
    return morphs


def _remove_guesses(word: Any) -> None:
    """Remove any guessed analysis, with the guid that points to it.

    Beside something approved, FieldWorks would either take the guess for approved too, or discard
    both.
    """
    for guess in guesses(word):
        remove_element(guess)
        word.attrib.pop("guid", None)


def _set_morphs(
    word: WordUpdate, morphs: Sequence[FlexMorph], changed: set[str], languages: Languages
) -> None:
    """Give the word these morphs. One that it already has keeps its element and other items."""
    element, old_elements = word.element, morphs_of(word.element)
    old = dict(zip(old_elements, word.text.morphs(element), strict=True))
    analysis = element.find("morphemes")
    if analysis is None:
        _insert(element, analysis := element.makeelement("morphemes"), "morphemes")
    is_recut = "morphemes" in changed or len(morphs) != len(old)
    is_replaced, elements = False, []
    for morph in morphs:
        form = morph.bare().form
        same = (e for e, own in old.items() if not is_recut or own.bare().form in (form, BLANK))
        target = next(same, None)
        before = FlexMorph() if target is None else old.pop(target)
        elements.append(target := analysis.makeelement("morph") if target is None else target)
        is_replaced |= _set_morph(target, before, morph, changed, languages)
    if elements != old_elements:
        indent, last = analysis.text, analysis[-1].tail if len(analysis) else None
        for child in old_elements:
            analysis.remove(child)
        for child in elements:
            analysis.append(child)
            child.tail = last if child is elements[-1] else indent
    if not len(analysis):
        remove_element(analysis)
    if old or is_replaced:  # The guid would lead FieldWorks back to the analysis that it had.
        element.attrib.pop("guid", None)


def _set_morph(
    element: Any, old: FlexMorph, new: FlexMorph, changed: set[str], languages: Languages
) -> bool:
    """Change a <morph>, and return whether it has become another morpheme."""
    before, after = old.bare(), new.bare()
    items = {}
    if "morphemes" in changed:
        items["txt"] = new.txt
    if after.tag != before.tag and (after.tag or "morpheme_tags" in changed):
        items["msa"] = new.msa
    is_other = bool(before.gloss and after.gloss) and after.gloss != before.gloss
    if after.gloss != before.gloss:
        items["gls"] = new.gls
    if is_other or (after[:2] != before[:2] and not old.cf):
        items |= {"cf": new.cf, "hn": new.hn}
        if new.type not in (BLANK, old.type) and (new.cf or is_other or not old.type):
            element.set("type", new.type)
            element.attrib.pop("guid", None)  # It names the type.
    for kind, text in items.items():
        if text != getattr(old, kind):
            _set_item(element, kind, text, languages["morph", kind])
    return is_other


def _set_item(parent: Any, kind: str, text: str, language: str) -> None:
    """Set or remove the item in one writing system. Those in the others stay."""
    items = parent.findall(f"item[@type='{kind}']")
    matching = [item for item in items if item.get("lang", language) == language]
    if not text:
        for item in filter(text_of, matching):
            remove_element(item)
    elif matching:
        next(filter(text_of, matching), matching[0]).text = check_xml_text(text)
    else:
        item = parent.makeelement("item", type=kind, lang=language)
        item.text = check_xml_text(text)
        _insert(parent, item, kind)


def _insert(parent: Any, child: Any, kind: str) -> None:
    """Add a child in its usual place. It precedes those of its type, so that it is the one read."""
    earlier = _ORDER[: _ORDER.index(kind)]
    kinds = [other.get("type", other.tag) for other in parent]
    place = max((i + 1 for i, other in enumerate(kinds) if other in earlier), default=0)
    place = min(place, kinds.index(kind)) if kind in kinds else place
    child.tail = parent[place - 1].tail if place else parent.text
    if place:
        parent[place - 1].tail = parent.text
    parent.insert(place, child)


def remove_element(element: Any) -> None:
    if (previous := element.getprevious()) is not None:
        previous.tail = element.tail
    element.getparent().remove(element)
