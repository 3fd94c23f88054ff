from pathlib import Path


def preset(body):
    """Write a preset, and return the arguments that choose it."""
    Path("mine/experiment").mkdir(parents=True, exist_ok=True)
    Path("mine/experiment/mine.yaml").write_text(f"# @package _global_\n{body}\n")
    return "--config-dir", "mine", "experiment=mine"
