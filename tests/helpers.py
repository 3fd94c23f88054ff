"""Small synthetic data, and ways to call the command line."""

import csv
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import requests
from PIL import Image

ROOT = Path(__file__).parents[1]
NCDX = str(Path(sys.executable).with_name("ncdx"))
QUIET = ("output.mlflow=false", "output.figures=false")


def stripes(count=12, classes=3, side=20, seed=0, noise=40):
    """Noisy stripes, at an angle for each class."""
    random, (y, x) = np.random.default_rng(seed), np.mgrid[:side, :side]
    labels = np.arange(count * classes) % classes
    images = []
    for label in labels:
        angle = np.pi * label / classes
        wave = np.sin(x * np.cos(angle) + y * np.sin(angle) + random.uniform(0, 6))
        shades = 128 + 60 * wave + random.normal(0, noise, wave.shape)
        images.append(np.clip(shades, 0, 255).astype(np.uint8) // 32 * 32)
    return images, [f"class{label}" for label in labels]


def save_images(folder, images, labels, names=None):
    for number, (image, label) in enumerate(zip(images, labels, strict=True)):
        (folder / label).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / label / f"{names[number] if names else number}.png")
    return folder


def read_csv(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def run_process(*arguments, **environment):
    command = [NCDX, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)


@contextmanager
def serving(command, port, environment=None):
    """A real server on loopback, from when it answers."""

    def answers():
        assert process.poll() is None, "the server stopped"
        try:
            return requests.get(f"http://127.0.0.1:{port}/health", timeout=1).ok
        except requests.RequestException:
            return False

    process = subprocess.Popen(
        command,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=environment,
        start_new_session=True,
    )
    try:
        wait_for(answers)
        yield process
    finally:
        stop(process)


def stop(process):
    if process.poll() is None:
        os.killpg(process.pid, 9)
        process.wait()
