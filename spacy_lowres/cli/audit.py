from pathlib import Path
from typing import Annotated

import typer

from ..core.errors import check_choice
from ..core.protection import protecting
from ..core.read_options import ReadOptions
from .experiment import DEFAULT_WORK, CoarseMap, Corpus, Jobs, Lexicon, Scheduler, Seed, Work
from .shell import Force, reads_files

_LAYERS = {"tags": ("upos", "feats", "xpos"), "heads": ("head",), "labels": ("deprel",)}


@reads_files
def audit(
    corpus: Corpus,
    n: Annotated[int, typer.Option("-n", min=1, help="How many findings to give.")] = 100,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Save them in an xlsx, CSV or TSV sheet.")
    ] = None,
    layer: Annotated[str | None, typer.Option(help="Only tags, heads or labels.")] = None,
    preset: Annotated[
        str | None, typer.Option(help="fast (the default), accurate, or a paper's.")
    ] = None,
    config: Annotated[Path | None, typer.Option(help="A config file, instead of a preset.")] = None,
    folds: Annotated[int, typer.Option(help="The number of folds.")] = 3,
    coarse_map: CoarseMap = None,
    lexicon: Lexicon = None,
    seed: Seed = 0,
    work: Work = DEFAULT_WORK,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    force: Force = False,
    *,
    reading: ReadOptions,
) -> None:
    """Rank a corpus's likely errors, by what models trained on the rest of it predict."""
    from ..annotation import audit as auditing
    from ..annotation import findings_sheet
    from ..evaluation.runner import Runner
    from ..evaluation.systems import load_system

    if layer:
        check_choice("layer", layer, _LAYERS)
    preset = preset or (None if config else auditing.DEFAULT_PRESET)
    system = load_system(preset, config=config, coarse_map=coarse_map, lexicon=lexicon)
    outputs = [findings_sheet.findings_file(output, corpus)] if output else []
    with protecting(outputs, [*corpus, *system.files], reading, force=force) as drafts:
        runner = Runner(work, jobs, scheduler)
        findings = auditing.audit(corpus, system, folds=folds, seed=seed, runner=runner, **reading)
        findings = [own for own in findings if not layer or own.column in _LAYERS[layer]]
        for draft in drafts:
            findings_sheet.write_findings(findings[:n], draft)
    for own in () if output else findings[:n]:
        typer.echo(
            f"{own.path}, line {own.line}: {own.column} {own.given} -> {own.proposed}"
            f"\t{own.context}"
        )
    count = f"the {len(findings[:n])} most suspect of {len(findings):,} disagreements"
    typer.echo(f"Wrote {count} to {output}" if output else f"These are {count}.")
