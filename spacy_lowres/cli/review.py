from pathlib import Path
from typing import Annotated

import typer

from ..core.read_options import ReadOptions
from .decorators import reads_files
from .file_lists import file_list


@reads_files
def review_cli(
    source: Annotated[Path, typer.Argument(help="A corpus or raw text file, or a folder of them.")],
    model: Annotated[
        str | None, typer.Option(help="A model's folder, or an installed model's name.")
    ] = None,
    corpus: Annotated[list[Path] | None, file_list("More corpora to retrain on.")] = None,
    save_model: Annotated[
        Path | None, typer.Option(help="Save each retrained model in this folder.")
    ] = None,
    preset: Annotated[
        str | None, typer.Option(help="To retrain with; by default the model's, or accurate.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A new corpus to save in. Raw text needs one."),
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="By default any free one.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in your browser.")] = True,
    *,
    reading: ReadOptions,
) -> None:
    """Correct tags, glosses and trees in the browser."""
    from ..editor.review import review

    review(
        source,
        model,
        corpus=corpus or (),
        save_model=save_model,
        preset=preset,
        output=output,
        port=port,
        browser=browser,
        **reading,
    )
