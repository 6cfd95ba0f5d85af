"""Fit a dictionary to a corpus: take its glosses in the corpus's language, and map its tags."""

from collections import Counter
from collections.abc import Collection, Sequence

from ..core.words import BLANK
from ..tagging.lexicon import Sense
from .inventory import Stem
from .tiers import Morph, as_bare_part


def glossed_senses(senses: Sequence[Sense], known: Collection[str]) -> list[tuple[Sense, str]]:
    """Pair each sense with its gloss in the language that has most of the `known` glosses."""
    filled = Counter(language for sense in senses for language in sense.glosses)
    shared = Counter(
        language for sense in senses for language, text in sense.glosses.items() if text in known
    )
    language = max(filled, key=lambda code: (shared[code], filled[code]), default=BLANK)
    return [(sense, sense.glosses.get(language, BLANK)) for sense in senses]


def stems_of(senses: Sequence[tuple[Sense, str]], morphs: Collection[Morph]) -> list[Stem]:
    """Return the stems, without the affixes, clitics and phrases.

    A dictionary says `Noun` where texts say `n`, so a category stands for the tag that its stems
    most often have in the corpus.
    """
    stems = [
        (sense, as_bare_part(gloss))
        for sense, gloss in senses
        if not sense.type.endswith(("fix", "clitic")) and " " not in sense.form
    ]
    tags = {(morph.form, morph.gloss): morph.tag for morph in morphs if morph.tag}
    pairs = Counter(
        (s.category, tags[s.form, gloss]) for s, gloss in stems if (s.form, gloss) in tags
    )
    by_category = {tag: tag for tag in tags.values()}
    by_category |= {
        category: tag for (category, tag), _ in reversed(pairs.most_common()) if category
    }
    found = (
        Stem(sense.form, gloss, by_category.get(sense.category, BLANK)) for sense, gloss in stems
    )
    return list(dict.fromkeys(found))
