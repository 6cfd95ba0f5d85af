"""The `[extras]` section of a config: what there is to learn from besides the corpus."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ..core.devices import require_cpu, thinc_device
from ..core.errors import LowresError, check_choice
from ..core.loading import load_model
from ..core.progress import logger
from .corpus import create_corpus_reader
from .raw_corpus import create_raw_reader

SECTION = "extras"


@dataclass(frozen=True)
class ExtraData:
    """The settings of the `[extras]` section.

    raw: files or folders of unannotated text, of which about `max_raw_words` words are used.
    donor: annotated files or folders of a related language.
    encoding, skip_invalid: how to read the raw and donor files.
    init_from: an earlier pipeline, whose networks ours start from.
    encoder: the name or folder of a Hugging Face encoder.
    distill: whether a teacher annotates the raw text. The `encoder` is then the teacher's alone.
    device: where networks train, `cpu` or a GPU such as `cuda`.
    """

    raw: Sequence[str] = ()
    donor: Sequence[str] = ()
    encoding: str | None = None
    skip_invalid: bool = False
    init_from: str | None = None
    encoder: str | None = None
    distill: bool = False
    device: str = "cpu"
    max_raw_words: int = 100_000

    @classmethod
    def of(cls, nlp: Language | None) -> "ExtraData":
        """The settings in a pipeline's config, after a quick check that they can work."""
        settings = _settings(nlp)
        for name, value in settings.items():
            check_choice(f"setting in [{SECTION}]:", name, [field.name for field in fields(cls)])
            if name in ("raw", "donor") and isinstance(value, str):
                settings[name] = [value]
        extra_data = cls(**settings)
        for path in (*extra_data.raw, *extra_data.donor):
            if not Path(path).exists():
                raise LowresError(f"{path} does not exist.")
        if extra_data.distill and not extra_data.raw:
            raise LowresError("Distilling needs text for the teacher to annotate. Add --raw FILE.")
        if extra_data.distill and extra_data.init_from:
            raise LowresError(
                "Distilling trains a new teacher and a new model. Leave out --init-from, or leave "
                "out --distill to go on from the earlier model."
            )
        _check_device(extra_data.device)
        return extra_data

    def raw_docs(self, nlp: Language | None) -> list[Doc]:
        """Read the raw text as one unannotated Doc a sentence."""
        share = self.max_raw_words // max(len(self.raw), 1)
        return self._read(create_raw_reader, self.raw, nlp, max_words=share)

    def donor_docs(self, nlp: Language | None) -> list[Doc]:
        # A vocabulary of their own keeps the donor's words out of the saved model.
        return self._read(create_corpus_reader, self.donor, Language() if self.donor else nlp)

    def _read(self, reader: Callable, paths: Sequence[str], nlp: Any, **settings: Any) -> list[Doc]:
        docs: list[Doc] = []
        for path in paths:
            read = reader(
                Path(path), encoding=self.encoding, skip_invalid=self.skip_invalid, **settings
            )
            if not (found := [example.reference for example in read(nlp)]):
                raise LowresError(f"{path} has no sentences.")
            logger.info("  Read %d words of %s", sum(map(len, found)), path)
            docs += found
        return docs

    def earlier(self, pipes: Sequence[Any]) -> list[Any]:
        """For each component, the one of its name and kind in `init_from`, or None."""
        found = dict(load_model(self.init_from).components) if self.init_from else {}
        return [
            found[pipe.name] if isinstance(found.get(pipe.name), type(pipe)) else None
            for pipe in pipes
        ]


def _settings(nlp: Language | None) -> dict[str, Any]:
    section = nlp.config.interpolate().get(SECTION, {}) if nlp else {}
    return {name: value for name, value in section.items() if value is not None}


def check_use(nlp: Language, learners: Sequence[Any]) -> None:
    """Refuse data that none of the components which are about to be trained would learn from."""
    given = {name for name, value in _settings(nlp).items() if value}
    shared = [pipe.schedule for pipe in learners if hasattr(pipe, "schedule")]
    schedules = []
    for listener in (pipe.listener for pipe in learners if pipe.listener):
        schedules += shared if listener.wants_shared and shared else [listener.schedule]
    takes_raw = any(s.self_training_rounds or s.language_model_epochs for s in schedules) or any(
        pipe.ensemble.self_training for pipe in learners if hasattr(pipe, "ensemble")
    )
    for name, what, is_used in (
        ("distill", "a teacher", schedules),
        ("raw", "raw text", takes_raw or "distill" in given),
        ("donor", "a donor", schedules),
        ("encoder", "a pretrained encoder", schedules),
    ):
        if name in given and not is_used:
            raise LowresError(
                f"Nothing that this config trains on this corpus can learn from {what}. That "
                "takes a corpus with tags or trees, and a preset with a network, such as "
                f"`accurate` or `fast`. Otherwise leave out --{name}."
            )
    if not schedules and "init_from" in given:
        logger.warning("This config trains no network, so it learns everything anew")
    if schedules:
        require_cpu(thinc_device())
    elif {_settings(nlp).get("device", "cpu"), thinc_device()} != {"cpu"}:
        logger.warning("Our components in this config have no network, so they do not use the GPU")


def _check_device(name: str) -> None:
    import torch

    check_choice("device", name.partition(":")[0], ("cpu", "cuda"))
    n_gpus = torch.cuda.device_count() if name != "cpu" else 0
    if name not in ["cpu", *["cuda"][:n_gpus], *(f"cuda:{i}" for i in range(n_gpus))]:
        raise LowresError(
            f"PyTorch {torch.__version__} finds no GPU {name!r} here. Install its build for CUDA, "
            "or train on the CPU."
        )
