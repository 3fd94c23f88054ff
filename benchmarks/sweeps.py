"""What a sweep costs beyond its distances, which are all in the cache here."""

from .common import NCDX, QUIET, main, measure, show

FORTY = "classifier.k=range(1,41)"


def overhead(data):
    rows = []
    for name, keys in (("textures", []), ("orl", [f"dataset.path={data.folder / 'orl'}"])):
        measure(NCDX, "run", *keys)  # fills the cache, and creates the MLflow store
        bare, one, forty = (
            min(measure(NCDX, "run", *keys, *more)[0] for _ in range(3))
            for more in (QUIET, [], [FORTY])
        )
        figures = bare, one, one / bare, forty, forty / one
        rows.append([name, *(f"{each:.2f}" for each in figures)])
    header = ["data", "one job, no MLflow or figures (s)", "one job (s)", "ratio"]
    show("A sweep's own overhead", [*header, "forty jobs (s)", "ratio to one"], rows)


if __name__ == "__main__":
    main(__doc__, {"overhead": overhead})
