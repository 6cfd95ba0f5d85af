from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ..core.read_options import ReadOptions
from .experiment import (
    DEFAULT_WORK,
    CoarseMap,
    Corpus,
    GoldTags,
    Jobs,
    JsonFile,
    Lexicon,
    ReportFile,
    Scheduler,
    Seed,
    Work,
    run_experiment,
)
from .shell import Force, reads_files
from .unit_options import Balance, MaxUnits, TestUnit, TrainUnits, UnitFiles, unit_files


@reads_files
def cross_validate(
    corpus: Corpus,
    preset: Annotated[
        str | None, typer.Option(help="accurate (the default), fast, or a paper's.")
    ] = None,
    config: Annotated[Path | None, typer.Option(help="A config file, instead of a preset.")] = None,
    folds: Annotated[int, typer.Option(help="The number of folds.")] = 5,
    curve: Annotated[
        bool, typer.Option("--curve", help="Also train on 1/8, 1/4 and 1/2, for a learning curve.")
    ] = False,
    gold_tags: GoldTags = False,
    coarse_map: CoarseMap = None,
    lexicon: Lexicon = None,
    unit: UnitFiles = None,
    train_unit: TrainUnits = None,
    test_unit: TestUnit = None,
    balance: Balance = False,
    max_units: MaxUnits = None,
    seed: Seed = 0,
    json_file: JsonFile = None,
    report_file: ReportFile = None,
    work: Work = DEFAULT_WORK,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    force: Force = False,
    *,
    reading: ReadOptions,
) -> None:
    """Score a preset or config on a corpus that has no test part, by k folds."""
    from ..evaluation import cross_validation
    from ..evaluation.resampling import Units
    from ..evaluation.runner import Runner
    from ..evaluation.systems import load_system

    system = load_system(
        preset, config=config, coarse_map=coarse_map, lexicon=lexicon, gold_tags=gold_tags
    )
    experiment = partial(
        cross_validation.cross_validate,
        corpus,
        system,
        folds=folds,
        curve=curve,
        units=Units(unit_files(unit), train_unit or (), test_unit, balance, max_units),
        seed=seed,
        runner=Runner(work, jobs, scheduler),
        **reading,
    )
    inputs = [*corpus, *system.files, *filter(None, [config, coarse_map, lexicon])]
    run_experiment(
        experiment, inputs, json_file=json_file, report_file=report_file, work=work, force=force
    )
