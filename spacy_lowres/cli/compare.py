from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ..core.errors import LowresError
from ..core.read_options import ReadOptions
from . import options
from .decorators import reads_files
from .experiment import run_experiment
from .file_lists import file_list


@reads_files
def compare_cli(
    corpus: options.Corpus,
    preset: Annotated[
        list[str] | None, typer.Option(help="A preset to train. Once for each.")
    ] = None,
    config: Annotated[list[Path] | None, file_list("Config files to train.")] = None,
    predictions: Annotated[
        list[Path] | None, file_list("Train nothing, and compare these predictions of the corpus.")
    ] = None,
    split: Annotated[
        list[str] | None,
        typer.Option(help="Training, tuning and test percentages, as 70-20-10. By default, 18."),
    ] = None,
    samples: Annotated[int, typer.Option(help="How often each split is drawn.")] = 10,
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
    """Compare configs and their parser members on repeated random splits, or finished files."""
    from ..evaluation.comparison import compare
    from ..evaluation.predictions import compare_predictions
    from ..evaluation.resampling import Units
    from ..evaluation.runner import Runner
    from ..evaluation.systems import load_system

    preset, config = preset or [], config or []
    units = Units(options.unit_files(unit), train_unit or (), test_unit, balance, max_units)
    run = partial(run_experiment, json_file=json_file, report_file=report_file, force=force)
    if predictions:
        if any([preset, config, split, gold_tags, coarse_map, lexicon, units != Units()]):
            raise LowresError("--predictions trains nothing, so it takes no options for training.")
        file_comparison = partial(compare_predictions, corpus, predictions, **reading)
        run(file_comparison, [*corpus, *predictions], work=None)
        return
    if not preset and not config:
        raise LowresError("Say what to compare, with --preset, --config or --predictions.")
    load = partial(load_system, coarse_map=coarse_map, lexicon=lexicon, gold_tags=gold_tags)
    stems = [*preset, *(path.stem for path in config)]
    systems = [load(name) for name in preset] + [
        load(config=path, name=str(path) if stems.count(path.stem) > 1 else None) for path in config
    ]
    experiment = partial(
        compare,
        corpus,
        systems,
        splits=split,
        samples=samples,
        units=units,
        seed=seed,
        runner=Runner(work, jobs, scheduler),
        **reading,
    )
    named = [file for system in systems for file in system.files]
    run(experiment, [*corpus, *config, *named, *filter(None, [coarse_map, lexicon])], work=work)
