from pathlib import Path
from typing import Annotated

import typer

from ..core.errors import check_choice
from ..core.layers import TIERS
from ..core.protection import protecting
from ..core.read_options import ReadOptions
from . import options
from .decorators import reads_files

_LAYERS = {
    "tags": ("upos", "feats", "xpos"),
    "glosses": TIERS,
    "heads": ("head",),
    "labels": ("deprel",),
}


@reads_files
def audit_cli(
    corpus: options.Corpus,
    n: Annotated[int, typer.Option("-n", min=1, help="How many findings to give.")] = 100,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Save them in an xlsx, CSV or TSV sheet.")
    ] = None,
    layer: Annotated[str | None, typer.Option(help="Only tags, glosses, heads or labels.")] = None,
    preset: Annotated[
        str | None, typer.Option(help="fast (the default), accurate, or a paper's.")
    ] = None,
    config: options.Config = None,
    folds: options.Folds = 3,
    coarse_map: options.CoarseMap = None,
    lexicon: options.LexiconFile = None,
    seed: options.Seed = 0,
    work: options.Work = options.DEFAULT_WORK,
    jobs: options.TrainingJobs = 1,
    scheduler: options.Scheduler = None,
    force: options.Force = False,
    *,
    reading: ReadOptions,
) -> None:
    """Rank a corpus's likely errors, by what models trained on the rest of it predict."""
    from ..annotation.audit import DEFAULT_PRESET, audit
    from ..annotation.findings_sheet import findings_file, write_findings
    from ..evaluation.runner import Runner
    from ..evaluation.systems import load_system

    if layer:
        check_choice("layer", layer, _LAYERS)
    preset = preset or (None if config else DEFAULT_PRESET)
    system = load_system(preset, config=config, coarse_map=coarse_map, lexicon=lexicon)
    outputs = [findings_file(output, corpus)] if output else []
    with protecting(outputs, [*corpus, *system.files], reading, force=force) as drafts:
        runner = Runner(work, jobs, scheduler)
        findings = audit(corpus, system, folds=folds, seed=seed, runner=runner, **reading)
        findings = [found for found in findings if not layer or found.column in _LAYERS[layer]]
        for draft in drafts:
            write_findings(findings[:n], draft)
    for found in () if output else findings[:n]:
        typer.echo(
            f"{found.path}, line {found.line}: {found.column} {found.given} -> {found.proposed}"
            f"\t{found.context}"
        )
    count = f"the {len(findings[:n])} most suspect of {len(findings):,} disagreements"
    typer.echo(f"Wrote {count} to {output}" if output else f"These are {count}.")
