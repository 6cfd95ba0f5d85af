from functools import partial
from typing import Annotated

import typer

from ..core.read_options import ReadOptions
from . import options
from .decorators import reads_files
from .experiment import run_experiment


@reads_files
def cross_validate_cli(
    corpus: options.Corpus,
    preset: options.Preset = None,
    config: options.Config = None,
    folds: options.Folds = 5,
    curve: Annotated[
        bool, typer.Option("--curve", help="Also train on 1/8, 1/4 and 1/2, for a learning curve.")
    ] = False,
    gold_tags: options.GoldTags = False,
    coarse_map: options.CoarseMap = None,
    lexicon: options.LexiconFile = None,
    unit: options.UnitFiles = None,
    train_unit: options.TrainUnits = None,
    test_unit: options.TestUnit = None,
    balance: options.Balance = False,
    max_units: options.MaxUnits = None,
    seed: options.Seed = 0,
    json_file: options.JsonFile = None,
    report_file: options.ReportFile = None,
    work: options.Work = options.DEFAULT_WORK,
    jobs: options.TrainingJobs = 1,
    scheduler: options.Scheduler = None,
    force: options.Force = False,
    *,
    reading: ReadOptions,
) -> None:
    """Score a preset or config on a corpus that has no test part, by k folds."""
    from ..evaluation.cross_validation import cross_validate
    from ..evaluation.resampling import Units
    from ..evaluation.runner import Runner
    from ..evaluation.systems import load_system

    system = load_system(
        preset, config=config, coarse_map=coarse_map, lexicon=lexicon, gold_tags=gold_tags
    )
    experiment = partial(
        cross_validate,
        corpus,
        system,
        folds=folds,
        curve=curve,
        units=Units(options.unit_files(unit), train_unit or (), test_unit, balance, max_units),
        seed=seed,
        runner=Runner(work, jobs, scheduler),
        **reading,
    )
    inputs = [*corpus, *system.files, *filter(None, [config, coarse_map, lexicon])]
    run_experiment(
        experiment, inputs, json_file=json_file, report_file=report_file, work=work, force=force
    )
