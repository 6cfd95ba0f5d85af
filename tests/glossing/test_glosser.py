"""The glosser on an invented language."""

import pickle
import random

import numpy as np
import pytest

from spacy_lowres.core.errors import LowresError
from spacy_lowres.core.storage import state_from_bytes, state_to_bytes
from spacy_lowres.core.words import Words, strings
from spacy_lowres.glossing.glosser import Glosser, Tiers
from spacy_lowres.glossing.inventory import Stem

NOUNS = {"kano": "dog", "pelu": "fish", "doru": "bird", "wesi": "child", "bolu": "goat"}
VERBS = {"mira": "run", "sulat": "write", "lopan": "jump", "gebis": "sleep", "hanet": "sing"}
# The meanings of stems that occur once each.
RARE = """anchor basket candle dagger eagle feather garden hammer island jacket kettle ladder
    meadow needle orchard pebble quiver river saddle temple uncle valley walnut yarn zebra"""


def noun(stem, meaning, kind):
    """Return a word's spelling, morphemes, gloss and tags."""
    return [
        (stem, stem, meaning, "n"),
        (stem[:-1] + "im", f"{stem}-im", f"{meaning}-PL", "n-num"),
        (stem + "ga", f"{stem}=ga", f"{meaning}=TOP", "n=prt"),
    ][kind]


def verb(stem, meaning, kind):
    return [
        (stem + "ta", f"{stem}-ta", f"{meaning}-PST", "v-tns"),
        (f"{stem[0]}um{stem[1:]}", f"{stem[0]}<um>{stem[1:]}", f"<AV>{meaning}", "<voice>v"),
        (stem[:2] + stem, f"{stem[:2]}~{stem}", f"IPFV~{meaning}", "asp~v"),
    ][kind]


def invent_corpus():
    """`tavi` is a bow or a ribbon, as the translation shows. `se` is `not` only before a verb."""
    rng, sentences, translations = random.Random(0), [], []
    for i in range(200):
        nouns = [*NOUNS.items(), ("tavi", "bow"), ("tavi", "ribbon")]
        subject, action = rng.choice(nouns), rng.choice(list(VERBS.items()))
        if i % 8 == 0:
            stem = "".join(rng.choice("bdfhjlprvz") + rng.choice("aeiou") for _ in range(3))
            subject = stem, RARE.split()[i // 8]
        # `bolu` and `hanet` have only their first forms, so that the others are new.
        words = [
            noun(*subject, 0 if subject[0] == "bolu" else rng.randrange(3)),
            verb(*action, 0 if action[0] == "hanet" else rng.randrange(3)),
        ]
        if rng.random() < 0.4:
            place, meaning = rng.choice([(0, "this"), (1, "not")])
            words.insert(place, ("se", "se", meaning, "prt"))
        sentences.append([*words, (".", "", "", "")])
        translations.append(f"The {subject[1]} will {action[1]}.")
    cells = zip(*(word[1:] for sentence in sentences for word in sentence), strict=True)
    words = Words.from_sentences([[word[0] for word in sentence] for sentence in sentences])
    return words, Tiers(*map(strings, cells)), translations


WORDS, TIERS, TRANSLATIONS = invent_corpus()


@pytest.fixture(scope="module")
def glosser():
    dictionary = [Stem("fendo", "otter", "n"), Stem("kano", "dog", "n")]
    return Glosser.fit(WORDS, TIERS, TRANSLATIONS, dictionary=dictionary)


def analyses(glosser, text, translation="", *, morphemes=None, gloss=None, tags=None, n=1):
    """The analyses of the first word, of which the tiers may be given."""
    words = Words.from_sentences([text.split()])
    given = (strings([cell or ""] + [""] * (len(words) - 1)) for cell in (morphemes, gloss, tags))
    return glosser.analyses(words, [translation], given=Tiers(*given), n=n)[0]


def best(glosser, text, translation="", **given):
    return analyses(glosser, text, translation, **given)[0]


def test_the_training_words_are_learned_and_their_punctuation_stays_blank(glosser):
    found = [own[0][:3] if own else ("", "", "") for own in glosser.analyses(WORDS, TRANSLATIONS)]
    assert found == list(zip(*TIERS, strict=True))


@pytest.mark.parametrize(
    "word",
    [*(noun("bolu", "goat", kind) for kind in (1, 2)), *(verb("hanet", "sing", k) for k in (1, 2))],
)
def test_a_new_word_of_known_morphemes_has_the_marks_of_the_corpus(glosser, word):
    assert best(glosser, word[0])[:3] == word[1:]
    assert best(glosser, word[0], morphemes=word[1])[:3] == word[1:]


def test_neighbours_choose_between_homographs(glosser):
    words = Words.from_sentences([["se", "kano", "mirata", "."], ["kano", "se", "mirata", "."]])
    found = glosser.analyses(words)
    assert (found[0][0].gloss, found[5][0].gloss) == ("this", "not")


@pytest.mark.parametrize("meaning", ["bow", "ribbon"])
def test_the_translation_chooses_between_senses(glosser, meaning):
    analysis = best(glosser, "tavi mirata .", f"The {meaning} will run.")
    assert analysis.gloss == meaning
    assert analysis.prob > 0.8


def test_without_evidence_both_senses_are_offered_and_neither_is_sure(glosser):
    found = analyses(glosser, "tavi mirata .", n=3)
    assert {analysis.gloss for analysis in found[:2]} == {"bow", "ribbon"}
    assert 0.9 > found[0].prob >= found[1].prob > 0.1
    assert sum(analysis.prob for analysis in found) <= 1
    assert found[0] == best(glosser, "tavi mirata .")


def test_an_unknown_stem_is_marked_unless_the_translation_has_its_gloss(glosser):
    analysis = best(glosser, "Vozaluga mirata .")
    assert analysis[:4] == ("vozalu=ga", "***=TOP", "n=prt", 0)
    assert min(analysis.morphemes_prob, analysis.tags_prob) > 0.5
    assert best(glosser, "vozaluga mirata .", "The tortoise will run.").gloss == "tortoise=TOP"


def test_a_dictionary_makes_stems_known(glosser):
    assert best(glosser, "fendoga mirata .")[:3] == ("fendo=ga", "otter=TOP", "n=prt")
    assert {"otter", "dog", "TOP"} <= glosser.glosses


def test_the_morphemes_and_tags_are_sure_where_only_the_sense_is_open(glosser):
    analysis = best(glosser, "tavi mirata .")
    assert min(analysis.morphemes_prob, analysis.tags_prob) > 0.9 > analysis.prob


@pytest.fixture(scope="module")
def homographs():
    """`luna` is a noun or a verb, and `ko` is the same word under two tags."""
    cells = [
        *[("luna", "luna", "moon", "n")] * 3,
        *[("luna", "lu-na", "go-PRS", "v-tns")] * 2,
        *[("ko", "ko", "so", "adv")] * 3,
        *[("ko", "ko", "so", "conj")] * 2,
    ] * 8
    forms, *tiers = zip(*cells, strict=True)
    return Glosser.fit(Words.from_sentences([[f] for f in forms]), Tiers(*map(strings, tiers)))


@pytest.mark.parametrize(
    ("word", "tags", "expected"),
    [
        ("luna", "n", ("luna", "moon", "n")),
        ("luna", "v-tns", ("lu-na", "go-PRS", "v-tns")),
        ("luna", "v-_", ("lu-na", "go-PRS", "v-tns")),
        ("ko", "conj", ("ko", "so", "conj")),
        ("ko", "new", ("ko", "so", "new")),
    ],
)
def test_given_tags_are_kept_and_steer(homographs, word, tags, expected):
    analysis = best(homographs, word, tags=tags)
    assert analysis[:3] == expected
    assert (analysis.tags_prob == 1) == ("_" not in tags)


def test_a_given_tag_chooses_among_analyses_of_one_length():
    cells = [("moon", "n")] * 9 + [("go", "v")] * 3
    glosses, tags = map(strings, zip(*cells, strict=True))
    glosser = Glosser.fit(Words.from_sentences([["lu"]] * 12), Tiers(None, glosses, tags))
    assert [best(glosser, "lu", tags=tag).gloss for tag in (None, "v")] == ["moon", "go"]


@pytest.mark.parametrize(
    ("word", "tags", "prob", "expected"),
    [
        ("luna", "v-tns", 0.95, ("go-PRS", "v-tns")),
        ("luna", "v-tns", 0, ("moon", "n")),
        ("luna", "v-tns", 0.05, ("moon", "n")),
        ("ko", "conj", 0.95, ("so", "conj")),
        ("ko", "n", 0.95, ("***", "n")),
        ("ko", "", 0.95, ("so", "adv")),
    ],
)
def test_a_taggers_tags_count_where_it_is_surer(homographs, word, tags, prob, expected):
    likely = strings([tags]), np.array([prob])
    [[analysis]] = homographs.analyses(Words.from_sentences([[word]]), likely_tags=likely)
    assert analysis[1:3] == expected


def test_it_does_not_matter_whether_punctuation_was_typed_apart(glosser):
    apart = glosser.analyses(Words.from_sentences([["(", "se", ",", "tavi", "mirata", ")", "."]]))
    assert list(filter(None, apart)) == glosser.analyses(
        Words.from_sentences([["(se,", "tavi", "mirata)."]])
    )
    assert glosser.analyses(Words.from_sentences([["?"]])) == [[]]


def test_marks_are_glossed_as_themselves_if_the_corpus_does_so():
    glosses = np.where(WORDS.forms == ".", ".", TIERS.glosses)
    glosser = Glosser.fit(WORDS, Tiers(glosses=glosses), TRANSLATIONS)
    found = glosser.analyses(Words.from_sentences([["kano", "?!", "."]]), ["The dog barks."])
    assert [own[0].gloss for own in found] == ["dog", "?!", "."]


def test_a_gloss_that_slipped_under_a_mark_is_not_learned():
    words = Words.from_sentences([["kano", "!"], ["kano", "."]])
    glosser = Glosser.fit(words, Tiers(glosses=strings(["dog", "run", "big dog", ""])))
    assert glosser.analyses(words)[1::2] == [[], []]
    assert glosser.glosses == {"dog", "big dog"}


def test_the_state_does_not_tell_the_order_of_a_sentence():
    def state(sentence):
        words = Words.from_sentences([sentence])
        glosses = strings(form.upper() for form in sentence)
        return Glosser.fit(words, Tiers(words.forms, glosses), [" ".join(sentence)]).state()

    sentence = RARE.split()
    first, second = state(sentence), state(sentence[::-1])
    assert state_to_bytes(first["knowledge"]) == state_to_bytes(second["knowledge"])


def test_the_rankers_keep_no_phrase_that_occurs_once():
    def keys(sentences):
        words = Words.from_sentences(sentences)
        glosser = Glosser.fit(words, Tiers(words.forms, words.forms))
        return set(glosser.state()["ranker"]["linear"]["keys"].tolist())

    common = [["ka", "lo", "mi"]] * 20
    first, second = (keys([*common, ["ka", rare, "mi"], *common]) for rare in ("zu", "fe"))
    assert first == second


@pytest.mark.parametrize(
    ("word", "morphemes", "gloss", "expected"),
    [
        ("taviga", None, "ribbon=_", ("tavi=ga", "ribbon=TOP")),
        ("taviga", None, "bow=***", ("tavi=ga", "bow=TOP")),
        ("kanoga", None, "hound=_", ("kano=ga", "hound=TOP")),
        ("kanoga", "kano-ga", None, ("kano-ga", "dog-TOP")),
        ("kanoga", "_=ga", None, ("kano=ga", "dog=TOP")),
        ("kanoga", "kanoga", None, ("kanoga", "***")),
        ("kanoga", "káno=ga", None, ("káno=ga", "dog=TOP")),
        ("xyz", "mira-ta", None, ("mira-ta", "run-PST")),
        ("x", None, "a-b-c", ("_-_-_", "a-b-c")),
    ],
)
def test_what_is_given_is_kept_and_the_rest_fits_it(glosser, word, morphemes, gloss, expected):
    assert best(glosser, word, morphemes=morphemes, gloss=gloss)[:2] == expected


def test_a_given_gloss_is_sure(glosser):
    assert [analysis.prob for analysis in analyses(glosser, "tavi", gloss="bow")] == [1]


def test_half_glossed_texts_train():
    glosses, morphemes = TIERS.glosses.copy(), TIERS.morphemes.copy()
    glosses[::2] = [gloss.replace("PST", "_").replace("dog", "***") for gloss in glosses[::2]]
    glosses[::5], morphemes[::3] = "", ""
    glosser = Glosser.fit(WORDS, Tiers(morphemes, glosses))
    assert best(glosser, "kanoga mirata .")[:3] == ("kano=ga", "dog=TOP", "")
    assert best(glosser, "mirata").gloss == "run-PST"


def test_a_new_stem_may_be_another_form_of_a_known_one():
    words = Words.from_sentences([["mirata"]])
    tiers = Tiers(strings(["mira-ta"]), strings(["run-PST"]))
    glosser = Glosser.fit(words, tiers, dictionary=[Stem("lopanun", "jump")])
    found = analyses(glosser, "lopanta", "He leapt.", n=5)
    assert "jump-PST" in [analysis.gloss for analysis in found]
    assert best(glosser, "lopanta").gloss == "***-PST"


def test_a_tier_that_the_corpus_lacks_stays_blank():
    segmenter = Glosser.fit(WORDS, Tiers(morphemes=TIERS.morphemes), TRANSLATIONS)
    analysis = best(segmenter, "boluga mirata .", "The goat will run.")
    assert analysis[:3] == ("bolu=ga", "", "")
    assert analysis.prob > 0.5
    assert best(Glosser.fit(WORDS, Tiers(glosses=TIERS.glosses)), "boluga")[:2] == ("", "goat=TOP")


def test_one_word_is_enough_and_none_is_refused():
    words = Words.from_sentences([["mirata"]])
    glosser = Glosser.fit(words, Tiers(strings(["mira-ta"]), strings(["run-PST"])))
    assert best(glosser, "mirata").gloss == "run-PST"
    with pytest.raises(LowresError, match="No word has"):
        Glosser.fit(words, Tiers(glosses=strings(["***"])))


@pytest.mark.parametrize("word", ["a" * 64, "ka" * 5000, "İ", "\u0301a", "a\0b", "12", "(kano"])
def test_any_word_gets_an_analysis(glosser, word):
    for translation in ("", "...", "İ ' " + "long " * 500):
        assert 0 <= best(glosser, word, translation).prob <= 1


def test_an_empty_batch_has_no_analyses(glosser):
    assert glosser.analyses(Words.from_sentences([])) == []


def test_a_sentence_is_analysed_alike_in_any_batch(glosser):
    together = glosser.analyses(WORDS, TRANSLATIONS, n=3)
    for sentence in range(0, 40, 4):
        words, rows = WORDS.select(np.array([sentence]))
        alone = glosser.analyses(words, [TRANSLATIONS[sentence]], n=3)
        for own, row in zip(alone, rows, strict=True):
            assert [a[:3] for a in own] == [a[:3] for a in together[row]]
            assert [a.prob for a in own] == pytest.approx([a.prob for a in together[row]], abs=1e-5)


def test_a_saved_model_gives_the_same_analyses(glosser):
    expected = glosser.analyses(WORDS, TRANSLATIONS, n=3)
    loaded = Glosser(state_from_bytes(state_to_bytes(glosser.state()), "glosser"))
    for copy in (loaded, pickle.loads(pickle.dumps(glosser))):
        assert copy.analyses(WORDS, TRANSLATIONS, n=3) == expected


def test_training_is_repeatable():
    first, second = (Glosser.fit(WORDS, TIERS, TRANSLATIONS).state() for _ in range(2))
    assert state_to_bytes(first) == state_to_bytes(second)


def test_arrays_that_do_not_fit_are_refused(glosser):
    ranker, knowledge = glosser.state()["ranker"], glosser.state()["knowledge"]
    concordance = knowledge["concordance"]
    for damage in (
        {"ranker": ranker | {"networks": ranker["networks"][:, 1:]}},
        {"knowledge": knowledge | {"counts": knowledge["counts"][1:]}},
        {"knowledge": knowledge | {"concordance": concordance | {"n_passages": 1}}},
    ):
        with pytest.raises(LowresError, match="damaged"):
            Glosser(glosser.state() | damage)
