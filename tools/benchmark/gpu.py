"""The comparison on one GPU, as data and as a section of docs/performance.md."""

import json
import platform
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Any

import torch

from benchmark import inside
from benchmark.cases import EOLE, PACKED, PLAIN, SHAPES, STOCK, Corpus, Shape, Trainer, command
from benchmark.watching import Step, Watched, src_per_tgt, tokens_per_second
from onmt_admix.util.tables import markdown_table

# The host's default attention is slow on a current torch. Ratios are to the faster of these.
_FP16 = {"model_dtype": "fp16"}
_NO_CUDNN = (
    "import functools; from torch.backends import cuda; "
    "cuda.sdp_kernel = functools.partial(cuda.sdp_kernel, enable_cudnn=False)"
)
STOCKS = [
    Trainer("stock, `scaled-dot`", {**_FP16, "self_attn_type": "scaled-dot"}, STOCK.environment),
    Trainer("stock, no cuDNN attention", _FP16, STOCK.environment, _NO_CUDNN),
]
ADMIX = Trainer("AdMix, bf16", PACKED.options)
TRAINERS = [*STOCKS, ADMIX, Trainer("`no_augment`, bf16", PLAIN.options), EOLE]
REPORT_EVERY, FULL_SPEED = 10, 0.9
Results = dict[str, Any]


@dataclass
class Case:
    shape: Shape
    corpus: Corpus
    trainer: Trainer
    process: Watched
    first_report: float = 0.0

    def start(self) -> None:
        self.first_report = next(self.process.steps).seconds
        self.process.suspend()

    def measure(self, seconds: float) -> Results:
        waited = self.process.resume() - self.first_report
        early = self._steps_for(seconds)
        steps = [early[-1], *self._steps_for(seconds)]
        rate = REPORT_EVERY * tokens_per_second(steps)
        fast = _first_at_speed(early + steps[1:], FULL_SPEED * tokens_per_second(steps))
        print(
            f"{self.shape.name}, {self.corpus.name}, {self.trainer.name}: {rate:.0f}",
            file=sys.stderr,
        )
        memory = _gpu_megabytes(self.process.pid)
        self.process.close()
        return {
            "shape": self.shape.name,
            "corpus": self.corpus.name,
            "trainer": self.trainer.name,
            "tokens_per_second": round(rate),
            "src_per_tgt": round(src_per_tgt(steps), 3),
            "gpu_mb": memory,
            "seconds_to_first_report": round(self.first_report, 1),
            "seconds_to_full_speed": round(fast.seconds - waited, 1),
        }

    def _steps_for(self, seconds: float) -> list[Step]:
        steps, end = list[Step](), time.perf_counter() + seconds
        while not steps or time.perf_counter() < end:
            steps.append(next(self.process.steps))
        return steps


def _first_at_speed(steps: list[Step], rate: float) -> Step:
    """The first report after which a whole second has this rate."""
    for i, first in enumerate(steps[:-1]):
        later = (j for j in range(i, len(steps)) if steps[j].seconds >= first.seconds + 1)
        if tokens_per_second(steps[i : next(later, len(steps)) + 1]) >= rate:
            return first
    return steps[-1]


def _gpu_megabytes(pid: int) -> int:
    """All that the process holds. torch's allocator keeps what it has used, so this is the peak."""
    query = ["nvidia-smi", "--query-compute-apps=pid,used_memory", "--format=csv,noheader,nounits"]
    rows = (line.split(",") for line in subprocess.check_output(query, text=True).splitlines())
    return {int(process): int(used) for process, used in rows}[pid]


def measure(corpora: list[Corpus], folder: Path, seconds: float) -> Results:
    """A shape's trainers start together, and each is timed while the others are suspended."""
    runs, peak = [], inside.matmul_rate("cuda", 8192)
    cold = {"TORCHINDUCTOR_CACHE_DIR": f"{folder}/inductor", "TRITON_CACHE_DIR": f"{folder}/triton"}
    options = {"gpu_ranks": [0], "world_size": 1, "num_workers": 2}
    for corpus, shape in product(corpora, SHAPES):
        with ExitStack() as stack:
            cases = []
            for number, trainer in enumerate(TRAINERS):
                (own := folder / str(number)).mkdir(exist_ok=True)
                size = shape.gpu_batch
                line = command(
                    trainer, shape, corpus, own, REPORT_EVERY, batch_size=size, **options
                )
                process = Watched(line, {**trainer.environment, **cold})
                stack.callback(process.close)
                cases.append(Case(shape, corpus, trainer, process))
            with ThreadPoolExecutor(len(cases)) as pool:
                list(pool.map(Case.start, cases))
            runs += [case.measure(seconds) for case in cases]
    packages = {name: version(name) for name in ("torch", "triton", "OpenNMT-py")}
    return {
        "card": torch.cuda.get_device_name(),
        "versions": {"Python": platform.python_version(), "CUDA": torch.version.cuda, **packages},
        "matmul_tflops": round(peak / 1e12),
        **{
            f"admix_vs_{name}_plain": {
                shape.name: round(min(_ratio(runs, ADMIX, shape, c.name, base) for c in corpora), 2)
                for shape in SHAPES
            }
            for name, base in (("stock", STOCKS), ("eole", [EOLE]))
        },
        "runs": runs,
    }


def _find(runs: list[Results], trainer: Trainer, shape: Shape, corpus: str) -> Results:
    wanted = trainer.name, shape.name, corpus
    return next(run for run in runs if (run["trainer"], run["shape"], run["corpus"]) == wanted)


def _ratio(
    runs: list[Results], trainer: Trainer, shape: Shape, corpus: str, base: list[Trainer] = STOCKS
) -> float:
    ours, *others = (_find(runs, t, shape, corpus)["tokens_per_second"] for t in (trainer, *base))
    return ours / max(others)


def section(results: Results, data: Path) -> list[str]:
    data.write_text(json.dumps(results, indent=1) + "\n")
    runs, peak = results["runs"], results["matmul_tflops"]
    cases = list(product(SHAPES, dict.fromkeys(run["corpus"] for run in runs)))
    names = [f"{shape.name}; {corpus}" for shape, corpus in cases]
    versions = ", ".join(f"{name} {number}" for name, number in results["versions"].items())
    lines = [f"{results['card']}; {versions}, Eole 0.6.4.", ""]
    for title, cell in {
        "target tokens per second": "{tokens_per_second:,} ({ratio:.2f}×)",
        "GPU memory, MB": "{gpu_mb:,}",
        "seconds to full speed": "{seconds_to_full_speed:.0f}",
    }.items():
        rows = [
            [t.name]
            + [cell.format(**_find(runs, t, *case), ratio=_ratio(runs, t, *case)) for case in cases]
            for t in TRAINERS
        ]
        lines += [*markdown_table([title, *names], rows), ""]

    def share(shape: Shape, corpus: str) -> str:
        run = _find(runs, ADMIX, shape, corpus)
        flops = 2 * shape.flops_per_token(run["src_per_tgt"]) * run["tokens_per_second"]
        return f"{flops / peak / 1e12:.0%}"

    header = [f"share of the card's {peak} TFLOP/s in bf16", *names]
    return lines + markdown_table(header, [[ADMIX.name, *(share(*case) for case in cases)]])
