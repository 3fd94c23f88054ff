"""The defaults for DNA and for series."""

from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits

import ncdx

from .common import NCDX, main, measure, run, show

COMPLEMENT = bytes.maketrans(b"ACGT", b"TGCA")


def _write_fasta(folder, name, bases):
    Path(folder).mkdir(exist_ok=True)
    Path(folder, name).write_bytes(b">genome\n" + bases + b"\n")


def genomes(data):
    fish = data.folder / "fish25"
    loaded = ncdx.load(fish / "genomes")
    for number, (name, item) in enumerate(zip(loaded.names, loaded.items, strict=True)):
        bases = item.tobytes()
        _write_fasta("mixed", name, bases.translate(COMPLEMENT)[::-1] if number % 2 else bases)
    rows = []
    for title, folder in (("as given", fish / "genomes"), ("half reversed", "mixed")):
        keys = "study=clustering", f"study.reference={fish / 'reference.newick'}"
        (job,) = run(*keys, f"dataset.path={folder}")["jobs"]
        rows.append([title, f"{job['metrics']['robinson_foulds']:.0f}"])
    show("25 fish mitochondria", ["strands", "Robinson-Foulds distance"], rows)

    random = np.random.default_rng(0)
    letters = np.frombuffer(b"ACGT", np.uint8)
    ancestor = random.choice(letters, 4_600_000)
    for number in range(5):
        changed = random.random(len(ancestor)) < 0.02
        bases = np.where(changed, random.choice(letters, len(ancestor)), ancestor)
        _write_fasta("large", f"{number}.fna", bases.tobytes())
    seconds, gigabytes, _ = measure(NCDX, "matrix", "large", "cache.enabled=false")
    show(
        "Five synthetic 4.6 Mb genomes", ["seconds", "GB"], [[f"{seconds:.1f}", f"{gigabytes:.2f}"]]
    )


def series(data):
    errors = {
        file.stem: run(f"dataset.path={file}", "cv=holdout")["jobs"][0]["error_rate"]
        for file in sorted((data.folder / "ucr").glob("*.npz"))
    }
    errors["mean"] = np.mean(list(errors.values()))
    rows, labels = load_digits(return_X_y=True)
    np.savez("digits.npz", x=rows, y=labels)
    errors["flattened digits"] = run("dataset.path=digits.npz")["jobs"][0]["error_rate"]
    show("1-NN errors, %", list(errors), [[f"{100 * each:.1f}" for each in errors.values()]])


if __name__ == "__main__":
    main(__doc__, {section.__name__: section for section in (genomes, series)})
