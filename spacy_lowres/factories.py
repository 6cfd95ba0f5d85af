"""The component factories. spaCy imports this for every pipeline, so heavy imports wait."""

from collections.abc import Callable
from typing import Any

from spacy.language import Language
from spacy.pipeline import Pipe
from thinc.api import Model

# A file's name, or a registered analyser function.
_Lexicon = str | Callable | None

# Default settings that several components share.
_SCHEDULE = {"@misc": "spacy_lowres.Schedule.v1"}
_ANNOTATOR = {"overwrite": False, "scorer": {"@scorers": "spacy_lowres.Scorer.v1"}}
_TAGGER = {"coarse_map": None, "lexicon": None, **_ANNOTATOR}
_PRIVATE_ENCODER = {"encoder": None, "schedule": None}
_NEURAL_TAGGER = {
    "model": {"@architectures": "spacy_lowres.TagHead.v1"},
    **_PRIVATE_ENCODER,
    **_TAGGER,
}
# The neural components read it from a `lowres_encoder`, unless they have a private encoder.
_LISTENS = ["doc.tensor"]
_FINE_ASSIGNS = [
    "token.tag",
    "token.pos",
    "token.morph",
    "token._.lowres_coarse",
    "token._.lowres_tag_prob",
]
_FINE_SCORES: dict[str, float | None] = {"pos_acc": 0.0, "tag_acc": 0.0, "fine_acc": 1.0}


@Language.factory(
    "lowres_senter",
    assigns=["token.is_sent_start", "doc.sents"],
    default_config={"scorer": _ANNOTATOR["scorer"]},
    default_score_weights={"sents_f": 0.0, "sents_p": None, "sents_r": None},
)
def make_senter(nlp: Language, name: str, scorer: Callable | None) -> Pipe:
    from .pipeline.senter import Senter

    return Senter(name, scorer=scorer)


@Language.factory(
    "lowres_lemmatizer",
    assigns=["token.lemma"],
    default_config=_ANNOTATOR,
    default_score_weights={"lemma_acc": 1.0},
)
def make_lemmatizer(nlp: Language, name: str, overwrite: bool, scorer: Callable | None) -> Pipe:
    from .pipeline.lemmatizer import EditLemmatizer

    return EditLemmatizer(name, overwrite=overwrite, scorer=scorer)


@Language.factory(
    "lowres_glosser",
    assigns=[
        "token._.lowres_morphemes",
        "token._.lowres_gloss",
        "token._.lowres_gloss_prob",
        "token._.lowres_morpheme_tags",
        "token._.lowres_morpheme_entries",
        "token._.lowres_word_gloss",
    ],
    default_config={"lexicon": None, **_ANNOTATOR},
    default_score_weights={"gloss_acc": 1.0, "morphemes_acc": 0.0, "word_gloss_acc": None},
)
def make_glosser(
    nlp: Language, name: str, lexicon: _Lexicon, overwrite: bool, scorer: Callable | None
) -> Pipe:
    from .pipeline.glosser import InterlinearGlosser

    return InterlinearGlosser(name, lexicon=lexicon, overwrite=overwrite, scorer=scorer)


@Language.factory(
    "lowres_encoder",
    assigns=["doc.tensor"],
    default_config={
        "model": {"@architectures": "spacy_lowres.AffixLSTM.v1"},
        "schedule": _SCHEDULE,
        "lexicon": None,
    },
)
def make_encoder(nlp: Language, name: str, model: Model, schedule: Any, lexicon: _Lexicon) -> Pipe:
    from .pipeline.encoder import SharedEncoder

    return SharedEncoder(nlp.vocab, name, model, schedule, lexicon)


@Language.factory(
    "coarse_tagger",
    assigns=["token.pos", "token._.lowres_coarse"],
    requires=_LISTENS,
    default_config={**_NEURAL_TAGGER, "weight": 0.1},
    default_score_weights={"pos_acc": 1.0},
)
def make_coarse_tagger(
    nlp: Language,
    name: str,
    model: Model,
    encoder: Model | None,
    schedule: Any,
    weight: float,
    coarse_map: str | None,
    lexicon: _Lexicon,
    overwrite: bool,
    scorer: Callable | None,
) -> Pipe:
    from .pipeline.coarse_tagger import CoarseTagger
    from .pipeline.listener import Listener

    return CoarseTagger(
        nlp.vocab,
        name,
        Listener(model, encoder, schedule),
        weight=weight,
        coarse_map=coarse_map,
        lexicon=lexicon,
        overwrite=overwrite,
        scorer=scorer,
    )


@Language.factory(
    "fine_tagger",
    assigns=_FINE_ASSIGNS,
    requires=_LISTENS,
    default_config={
        **_NEURAL_TAGGER,
        "weight": 0.6,
        "crf": None,
        "crf_weight": 0.3,
        "start_from_coarse": True,
    },
    default_score_weights=_FINE_SCORES,
)
def make_fine_tagger(
    nlp: Language,
    name: str,
    model: Model,
    encoder: Model | None,
    schedule: Any,
    crf: Any,
    crf_weight: float,
    start_from_coarse: bool,
    weight: float,
    coarse_map: str | None,
    lexicon: _Lexicon,
    overwrite: bool,
    scorer: Callable | None,
) -> Pipe:
    from .pipeline.fine_tagger import FineTagger
    from .pipeline.listener import Listener

    return FineTagger(
        nlp.vocab,
        name,
        Listener(model, encoder, schedule),
        crf=crf,
        crf_weight=crf_weight,
        start_from_coarse=start_from_coarse,
        weight=weight,
        coarse_map=coarse_map,
        lexicon=lexicon,
        overwrite=overwrite,
        scorer=scorer,
    )


@Language.factory(
    "crf_tagger",
    assigns=_FINE_ASSIGNS,
    default_config={
        "crf": {"@misc": "spacy_lowres.CRF.v1", "algorithm": "ap"},
        "coarse_crf": {"@misc": "spacy_lowres.CRF.v1", "algorithm": "lbfgs"},
        "main_tags_only": False,
        "weight": 0.3,
        **_TAGGER,
    },
    default_score_weights=_FINE_SCORES,
)
def make_crf_tagger(
    nlp: Language,
    name: str,
    crf: Any,
    coarse_crf: Any,
    main_tags_only: bool,
    weight: float,
    coarse_map: str | None,
    lexicon: _Lexicon,
    overwrite: bool,
    scorer: Callable | None,
) -> Pipe:
    from .pipeline.crf_tagger import CRFTagger

    return CRFTagger(
        name,
        crf,
        coarse_crf=coarse_crf,
        main_tags_only=main_tags_only,
        weight=weight,
        coarse_map=coarse_map,
        lexicon=lexicon,
        overwrite=overwrite,
        scorer=scorer,
    )


@Language.factory(
    "tbl_corrector",
    assigns=_FINE_ASSIGNS,
    default_config={"min_gain": 7, "min_precision": 0.75, "max_rules": 500, **_ANNOTATOR},
    default_score_weights=_FINE_SCORES,
)
def make_corrector(
    nlp: Language,
    name: str,
    min_gain: int,
    min_precision: float,
    max_rules: int,
    overwrite: bool,
    scorer: Callable | None,
) -> Pipe:
    from .pipeline.corrector import Corrector
    from .tagging.rule_learner import RuleLearner

    learner = RuleLearner(min_gain, min_precision, max_rules)
    return Corrector(name, learner, overwrite=overwrite, scorer=scorer)


@Language.factory(
    "crf_chunker",
    assigns=["doc.spans"],
    default_config={
        "crf": {"@misc": "spacy_lowres.CRF.v1", "c2": 1.0},
        "templates": None,
        "train_tags": "both",
        "noun_types": ["NP"],
        "model": None,
        "crf_weight": 0.6,
        **_PRIVATE_ENCODER,
        **_ANNOTATOR,
    },
    default_score_weights={"chunk_f": 1.0},
)
def make_chunker(
    nlp: Language,
    name: str,
    crf: Any,
    templates: list[str] | None,
    train_tags: str,
    noun_types: list[str],
    model: Model | None,
    crf_weight: float,
    encoder: Model | None,
    schedule: Any,
    overwrite: bool,
    scorer: Callable | None,
) -> Pipe:
    from .documents.noun_chunks import provide_noun_chunks
    from .pipeline.chunker import CRFChunker
    from .pipeline.listener import Listener
    from .tagging.chunk_features import DEFAULT_TEMPLATES, Templates
    from .tagging.chunker import Chunker

    provide_noun_chunks(nlp.vocab, noun_types)
    return CRFChunker(
        nlp.vocab,
        name,
        Chunker(crf, Templates(DEFAULT_TEMPLATES if templates is None else templates)),
        Listener(model, encoder, schedule) if model else None,
        train_tags=train_tags,
        crf_weight=crf_weight,
        overwrite=overwrite,
        scorer=scorer,
    )


@Language.factory(
    "ensemble_parser",
    assigns=[
        "token.head",
        "token.dep",
        "doc.sents",
        "token._.lowres_head_prob",
        "token._.lowres_dep_prob",
    ],
    requires=_LISTENS,
    default_config={
        "members": [
            "biaffine",
            "reviser",
            "forward:nivreeager",
            "forward:stacklazy",
            "backward:nivrestandard",
        ],
        "combiner": {"@misc": "spacy_lowres.ArcSVM.v1"},
        "tuning_share": 0.2,
        "refit": True,
        "self_training": None,
        "labelled": True,
        "train_tags": "both",
        **_PRIVATE_ENCODER,
        **_ANNOTATOR,
    },
    default_score_weights={"dep_uas": 0.5, "dep_las": 0.5},
)
def make_ensemble_parser(
    nlp: Language,
    name: str,
    members: Any,
    combiner: Any,
    tuning_share: float,
    refit: bool,
    self_training: Any,
    labelled: bool,
    train_tags: str,
    encoder: Model | None,
    schedule: Any,
    overwrite: bool,
    scorer: Callable | None,
) -> Pipe:
    from .documents.noun_chunks import provide_noun_chunks
    from .parsing.ensemble import Ensemble
    from .pipeline.parser import EnsembleParser, create_members

    provide_noun_chunks(nlp.vocab)
    return EnsembleParser(
        nlp.vocab,
        name,
        Ensemble(
            create_members(members),
            combiner,
            tuning_share=tuning_share,
            refit=refit,
            self_training=self_training,
        ),
        labelled=labelled,
        train_tags=train_tags,
        encoder=encoder,
        schedule=schedule,
        overwrite=overwrite,
        scorer=scorer,
    )
