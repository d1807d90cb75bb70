"""Translating with one model through each interface, as whole processes."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import psutil

from benchmark.watching import peak_mb
from onmt_admix.data.prepared.reading import read_config
from onmt_admix.data.scoring import Scoring, bleu_metric
from onmt_admix.data.scripts import looks_tokenized
from onmt_admix.pipeline import stages
from onmt_admix.util.files import write_lines
from onmt_admix.util.lines import read_lines
from onmt_admix.util.tables import markdown_table
from onmt_admix.util.yaml_files import write_mapping

_BIN = Path(sys.executable).parent
_STOCK = {"ONMT_ADMIX": "off", "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"}
_PYTHON = """import sys, onmt_admix
texts = onmt_admix.load(sys.argv[1]).translate(open(sys.argv[2]).read().splitlines())
open(sys.argv[3], "w").write("".join(text + "\\n" for text in texts))"""
_LONGER = 5


@dataclass(frozen=True)
class Way:
    name: str
    command: list[str | Path]
    environment: dict[str, str]

    def run(self) -> tuple[float, float]:
        """Seconds, and peak memory in MB."""
        start, quiet = time.perf_counter(), subprocess.DEVNULL
        process = subprocess.Popen(
            self.command, env={**os.environ, **self.environment}, stdout=quiet, stderr=quiet
        )
        peak = 0.0
        while process.poll() is None:
            with suppress(OSError, psutil.Error):  # it has just ended
                peak = max(peak, peak_mb(process.pid))
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.5)
        if process.returncode:
            raise SystemExit(f"{self.name} failed: {' '.join(map(str, self.command))}")
        return time.perf_counter() - start, peak


def section(
    config: Path, checkpoint: Path, source: Path, reference: Path, folder: Path
) -> list[str]:
    model, text, output = folder / "exported", folder / "text", folder / "output"
    stages.export(checkpoint, model)
    options = {
        **read_config(config),
        "replace_unk": False,  # it would slow the host down
        "model": str(checkpoint),
        "src": str(text),
        "output": str(output),
    }
    write_mapping(folder / "ours.yaml", options)
    write_mapping(folder / "stock.yaml", {k: v for k, v in options.items() if "admix" not in k})
    translate: list[str | Path] = [_BIN / "onmt_admix", "translate", model]
    ways = [
        Way(
            "stock `onmt_translate`",
            [_BIN / "onmt_translate", "-config", folder / "stock.yaml"],
            _STOCK,
        ),
        Way("`onmt_translate`", [_BIN / "onmt_translate", "-config", folder / "ours.yaml"], {}),
        Way("`onmt_admix translate`", [*translate, "--src", text, "--output", output], {}),
        Way("`onmt_admix.load`", [sys.executable, "-c", _PYTHON, model, text, output], {}),
    ]
    lines, references = list(read_lines(source)), list(read_lines(reference))
    bleu = bleu_metric(references, Scoring(looks_tokenized(references)))
    rows, times = [], []
    for way in ways:
        write_lines(text, lines[:1])
        cold = min(way.run()[0] for _ in range(2))
        write_lines(text, lines)
        seconds, peak = way.run()
        times.append(seconds)
        score = bleu.corpus_score(list(read_lines(output)), [references]).score
        speed = f"{seconds:.1f} ({times[0] / seconds:.1f}×)"
        rows.append([way.name, speed, f"{score:.2f}", f"{peak:,.0f}", f"{cold:.2f}"])
    write_lines(text, islice(cycle(lines), _LONGER * len(lines)))
    header = [f"{len(lines):,} lines", "seconds", "BLEU", "peak memory, MB", "one line, seconds"]
    return [
        *markdown_table(header, rows),
        "",
        f"On {_LONGER} times the text, {ways[2].name} peaks at {ways[2].run()[1]:,.0f} MB. In a "
        f"pipe, it answers a line in {1000 * _answer_time(translate, lines[:21]):.0f} ms.",
    ]


def _answer_time(command: list[str | Path], lines: list[str]) -> float:
    """Each line is sent once the last is answered. The first waits for the model to load."""
    pipe, marks = subprocess.PIPE, []
    with subprocess.Popen(command, 1, None, pipe, pipe, subprocess.DEVNULL, text=True) as process:
        assert process.stdin and process.stdout
        for line in lines:
            print(line, file=process.stdin)
            process.stdout.readline()
            marks.append(time.perf_counter())
    return (marks[-1] - marks[0]) / (len(marks) - 1)
