"""`crf_tagger`: a tagger made of conditional random fields, with no network."""

from typing import Any

from ..core.progress import logger
from ..core.storage import State
from ..documents.batch import Batch
from ..formats.resources.lexicon_setting import open_lexicon
from ..tagging.crf import CRF
from ..tagging.product import Opinion
from ..tagging.tag_crfs import TagCRFs
from ..tagging.tagset import Tags, Tagset
from .tagger import Tagger
from .training_run import TrainingRun


class CRFTagger(Tagger):
    """Sets the tag, the morphology and the coarse tag with CRFs.

    main_tags_only: learn just UPOS, or the corpus's one tag column. That is far cheaper, and all
        that a CRF can add to a network, which knows more of FEATS.
    """

    crfs: TagCRFs

    def __init__(
        self, name: str, crf: CRF, *, coarse_crf: CRF | None, main_tags_only: bool, **settings: Any
    ) -> None:
        super().__init__(name, **settings)
        self.main_tags_only = main_tags_only
        self._templates = {"fine": crf, "xpos": crf} | (
            {"coarse": coarse_crf} if coarse_crf else {}
        )

    def tagset_of(self, tags: Tags) -> Tagset:
        tagset = super().tagset_of(tags)
        return tagset.main_tags_only() if self.main_tags_only else tagset

    def fit(self, corpus: Batch, run: TrainingRun) -> None:
        self.learn_labels(corpus)
        self.lexicon = open_lexicon(self.lexicon_setting)
        self.crfs, held_out = (
            TagCRFs(self._templates, self.tagset, self.lexicon),
            self.held_out(corpus, run),
        )
        others = self.crfs.fit(corpus.words, corpus.tags(), held_out, seed=run.seed)
        opinion = (
            others.opinion(Tags.blank(len(corpus.words)), self.weight, self) if others else None
        )
        self.calibrate(corpus, run, held_out, opinion)

    def held_out_tags(self, corpus: Batch, run: TrainingRun) -> Tags | None:
        """Alone, we can give tags for the whole corpus by jackknifing."""
        if self.place:
            return super().held_out_tags(corpus, run)
        logger.info("  Jackknifing %s", self.name)
        return self.tagset.cells(self.crfs.jackknife(corpus.words, corpus.tags(), seed=run.seed))

    def opinion(self, batch: Batch, known: Tags) -> Opinion:
        return self.crfs.opinion(known, self.weight, self)

    def state(self) -> State:
        return super().state() | self.crfs.state()

    def load_state(self, state: State) -> None:
        super().load_state(state)
        self.crfs = TagCRFs(self._templates, self.tagset, self.lexicon)
        self.crfs.load_state(state)
