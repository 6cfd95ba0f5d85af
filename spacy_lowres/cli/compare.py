from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ..core.errors import LowresError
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
from .file_lists import file_list
from .shell import Force, reads_files
from .unit_options import Balance, MaxUnits, TestUnit, TrainUnits, UnitFiles, unit_files


@reads_files
def compare(
    corpus: Corpus,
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
    """Compare configs and their parser members on repeated random splits, or finished files."""
    from ..evaluation import comparison
    from ..evaluation.predictions import compare_predictions
    from ..evaluation.resampling import Units
    from ..evaluation.runner import Runner
    from ..evaluation.systems import load_system

    preset, config = preset or [], config or []
    units = Units(unit_files(unit), train_unit or (), test_unit, balance, max_units)
    show = partial(run_experiment, json_file=json_file, report_file=report_file, force=force)
    if predictions:
        if any([preset, config, split, gold_tags, coarse_map, lexicon, units != Units()]):
            raise LowresError("--predictions trains nothing, so it takes no options for training.")
        files = partial(compare_predictions, corpus, predictions, **reading)
        show(files, [*corpus, *predictions], work=None)
        return
    if not preset and not config:
        raise LowresError("Say what to compare, with --preset, --config or --predictions.")
    load = partial(load_system, coarse_map=coarse_map, lexicon=lexicon, gold_tags=gold_tags)
    stems = [*preset, *(path.stem for path in config)]
    systems = [load(name) for name in preset] + [
        load(config=path, name=str(path) if stems.count(path.stem) > 1 else None) for path in config
    ]
    experiment = partial(
        comparison.compare,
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
    show(experiment, [*corpus, *config, *named, *filter(None, [coarse_map, lexicon])], work=work)
