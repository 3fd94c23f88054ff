"""The manual's examples run, its links lead somewhere, and its reference is complete."""

import re
import shlex
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from ncdx import hookspecs
from ncdx.cli import COMMANDS
from ncdx.config.composer import CONF
from ncdx.config.settings import AXES, CORE, options
from tests.helpers import ROOT, save_images, stripes
from tests.stores import blank_store

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SMALL_SCENES = ["dataset.count=20", "dataset.width=24", "dataset.height=16", "classifier=knn"]
by_name = {"ids": lambda page: page.name}


def blocks(page):
    return re.findall(r"^```(sh|python|yaml)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.fixture
def examples(tmp_path):
    """The files that the manual's examples name."""
    blank_store()
    images, labels = stripes(side=40)
    names = [f"object{number // 2}{label}-{number}" for number, label in enumerate(labels)]
    save_images(tmp_path / "photos", images, labels, names)
    save_images(tmp_path / "masks", [np.tri(40, dtype=np.uint8)] * len(images), labels, names)
    others, _ = stripes(1, side=40, seed=1)
    save_images(tmp_path, others, ["more"] * 3)
    for name, image in zip("ab", others, strict=False):
        Image.fromarray(image).save(f"{name}.png")
    texts = [f"{word},{number} {word}" for word in ("cats", "dogs") for number in range(4)]
    Path("texts.csv").write_text("\n".join(["label,text", *texts]))
    genomes = np.random.default_rng(0).choice(list("ACGT"), (5, 200))
    Path("genomes.fasta").write_text(
        "".join(f">g{number}\n{''.join(bases)}\n" for number, bases in enumerate(genomes))
    )


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), **by_name)
def test_the_examples_run(page, cli, examples):
    variables = {"__name__": "__main__"}
    for language, text in blocks(page):
        if file := re.match(r"# (\S+\.\w+)\n", text):
            Path(file[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(file[1]).write_text(text[file.end() :])
        elif language == "python":
            exec(text, variables)
        else:
            for line in text.replace("\\\n", "").splitlines():
                program, *arguments = shlex.split(line.removeprefix("uv run "), comments=True)
                assert program in ("ncdx", "pytest")
                if program == "ncdx":
                    cli(*arguments, *(SMALL_SCENES if "lan_harvey" in line else ()))


@pytest.mark.parametrize("page", PAGES, **by_name)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_the_readme_lists_every_page():
    assert [
        page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text("utf-8")
    ] == []


def test_the_reference_has_every_command_option_and_key():
    text = (ROOT / "docs/reference.md").read_text("utf-8")
    wanted = [f"`ncdx {command} " for command in COMMANDS]
    wanted += [f"`{name}`" for axis in AXES for name in options(axis) if name != axis]
    wanted += [f"`{file.stem}`" for file in (CONF / "experiment").iterdir()]
    wanted += [f"`{each.kind}.{field.name}`" for each in CORE for field in fields(each)]
    assert [each for each in wanted if each not in text] == []


def test_every_hook_is_documented():
    text = (ROOT / "docs/plugins.md").read_text("utf-8")
    hooks = [name for name in vars(hookspecs) if name.startswith("ncdx_")]
    assert len(hooks) == len(hookspecs.KINDS)
    assert [hook for hook in hooks if f"`{hook}`" not in text] == []
