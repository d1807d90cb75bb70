import random

import pytest

from onmt_admix.cli import main


@pytest.fixture(autouse=True)
def machine(monkeypatch, tmp_path):
    """An empty working directory and download cache, on a machine with no GPU."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache" / name)
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)


@pytest.fixture
def prepare():
    return lambda *args: main(["prepare", *map(str, args)])


@pytest.fixture
def write(tmp_path):
    def write_lines(name, lines):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes("".join(f"{line}\n" for line in lines).encode())
        return path

    return write_lines


@pytest.fixture
def pairs():
    """200 made-up German-English pairs with distinct sources."""
    words = {"Hund": "dog", "Bär": "bear", "läuft": "runs", "grün": "green", "Straße": "street"}
    rng = random.Random(0)
    sentences = [rng.choices(list(words), k=4) for _ in range(200)]
    return [
        (f"{' '.join(s)}, Nummer {n}.", f"{' '.join(map(words.get, s))}, number {n}.")
        for n, s in enumerate(sentences)
    ]
