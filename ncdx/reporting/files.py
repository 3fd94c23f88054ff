"""Write a summary's tables, page and figures."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from ncdx.data.names import unique_names
from ncdx.data.writing import write_text
from ncdx.tables import records_csv

from .figures import Figure
from .page import job_colours, page
from .results import Result
from .summary import Summary
lazy from .drawing import draw

FIGURE_FORMATS = ("png", "pdf", "svg")


def write_summary(summary: Summary, folder: Path, figures: bool | str) -> list[Path]:
    """Into a run's own folder. `figures` asks for the page, and a format for files too.

    PDF and SVG are for papers, which need the main figures and not hundreds.
    """
    texts = {"jobs.csv": records_csv(summary.jobs())}
    for table in summary.tables:
        stem = file_stem(table.name)
        texts |= {f"{stem}.csv": table.csv(), f"{stem}.tex": table.latex()}
    if figures:
        texts["report.html"] = page(summary, quick=figures != "png")
    for name, text in texts.items():
        write_text(folder / name, text)
    written = [folder / name for name in texts]
    if isinstance(figures, str):
        files = figure_files(summary, folder, figures, lambda job: job.folder, figures != "png")
        written += write_figures(summary, files)
    return written


def figure_files(
    summary: Summary,
    folder: Path,
    extension: str,
    job_folder: Callable[[Result], Path],
    main_only: bool = False,
) -> dict[Path, Figure]:
    """Where each figure of the summary, and of each job, would go.

    The main ones are those that the page shows unfolded.
    """

    def placed(figures: Sequence[Figure], where: Path) -> dict[Path, Figure]:
        stems = unique_names([file_stem(each.name) for each in figures], "{}_{}")
        paths = (where / f"{stem}.{extension}" for stem in stems)
        return dict(zip(paths, figures, strict=True))

    files = placed([each for each in summary.figures if not (main_only and each.group)], folder)
    for result in [summary.featured()] if main_only else summary.results:
        if result and result.status == "ok":
            own = [each for each in summary.job_figures(result) if isinstance(each, Figure)]
            files |= placed(own, job_folder(result))
    return files


def write_figures(summary: Summary, files: dict[Path, Figure]) -> list[Path]:
    colours = job_colours(summary)
    for path, figure in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        draw(figure, path, colours)
    return list(files)


def file_stem(name: str) -> str:
    return re.sub(r"[^\w.]+", "-", name).strip(".-")[:60]
