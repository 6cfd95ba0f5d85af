"""The callbacks that let spaCy's loop go on from a model: the presets' and `finetune.cfg`'s."""

from collections.abc import Callable

from spacy.language import Language

from ..core.errors import LowresError
from ..core.loading import load_model

Callback = Callable[[Language], Language]

_OWN_SECTIONS = ("nlp", "components")


def restore_learn_rate(nlp: Language) -> Language:
    """Replace a preset's learning rate of 0 by spaCy's, or `nlp.update` would learn nothing."""
    optimizer = nlp.config["training"]["optimizer"]
    if optimizer.get("learn_rate") == 0:
        optimizer["learn_rate"] = nlp.default_config["training"]["optimizer"]["learn_rate"]
    return nlp


def create_save_preparer() -> Callback:
    """`spacy_lowres.PrepareToSave.v1`, which our configs call before a model is saved."""

    def prepare_to_save(nlp: Language) -> Language:
        # With no development set, spaCy records every score as 0.
        performance = nlp.meta.get("performance", {})
        losses = {name: value for name, value in performance.items() if name.endswith("_loss")}
        if not any(performance[name] for name in performance.keys() - losses.keys()):
            nlp.meta["performance"] = losses
        return restore_learn_rate(nlp)

    return prepare_to_save


def create_pipeline_loader() -> Callback:
    """`spacy_lowres.LoadPipeline.v1`: replace a config's pipeline by the one at `paths.model`.

    spaCy would initialize its components afresh, since the config does not name them as sourced.
    So they are disabled until that step is over.
    """

    def load_pipeline(configured: Language) -> Language:
        # The path is no argument, because spaCy leaves the variables under [nlp] unresolved.
        if (model := configured.config.interpolate()["paths"].get("model")) is None:
            raise LowresError("Say which model to go on from, with `--paths.model FOLDER`.")
        nlp = load_model(model)
        if nlp.lang != configured.lang:
            raise LowresError(
                f"{model} has the language {nlp.lang!r}. Add `--nlp.lang {nlp.lang}`."
            )
        settings = {k: v for k, v in configured.config.items() if k not in _OWN_SECTIONS}
        settings["paths"] = nlp.config["paths"] | settings["paths"]
        enable = {"@callbacks": "spacy_lowres.EnablePipes.v1", "names": list(nlp.pipe_names)}
        settings["initialize"] = settings["initialize"] | {"after_init": enable}
        nlp.config.update(settings)
        nlp.select_pipes(disable=nlp.pipe_names)
        return nlp

    return load_pipeline


def create_pipe_enabler(names: list[str]) -> Callback:
    """`spacy_lowres.EnablePipes.v1`: enable those components, and take itself out of the config."""

    def enable_pipes(nlp: Language) -> Language:
        for name in names:
            nlp.enable_pipe(name)
        nlp.config["initialize"]["after_init"] = None
        return nlp

    return enable_pipes
