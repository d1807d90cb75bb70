"""The measurements. Each returns the lines of its section of docs/performance.md."""

import platform
import re
import sys
from dataclasses import dataclass, replace
from importlib.metadata import version
from itertools import cycle, islice
from pathlib import Path

import torch

from benchmark import gpu, inside, translation
from benchmark.cases import PACKED, PLAIN, SHAPES, STOCK, TRAINERS, Corpus, Shape, Trainer, command
from benchmark.watching import Step, src_per_tgt, tokens_per_second, watch
from onmt_admix.util.files import write_lines
from onmt_admix.util.lines import read_lines
from onmt_admix.util.tables import markdown_table


@dataclass
class Bench:
    corpora: list[Corpus]
    folder: Path
    seconds: float
    gpu_data: Path
    model: list[Path]

    def speed(self) -> list[str]:
        def enough(steps: list[Step]) -> bool:
            timed = steps[-1].seconds - steps[0].seconds
            return (len(steps) > 3 and timed > self.seconds) or (
                len(steps) > 2 and timed > 2 * self.seconds
            )

        cases = [(shape, corpus) for shape in SHAPES for corpus in self.corpora]
        peak, runs = inside.matmul_rate(), {}
        for shape, corpus in cases:
            for trainer in TRAINERS:
                steps = watch(
                    command(trainer, shape, corpus, self.folder), trainer.environment, enough
                )
                runs[trainer.name, shape, corpus.name] = steps
                rate = tokens_per_second(steps)
                print(f"{shape.name}, {corpus.name}, {trainer.name}: {rate:.0f}", file=sys.stderr)

        def cells(name: str, shape: Shape, corpus: Corpus) -> list[str]:
            steps, stock = (runs[who, shape, corpus.name] for who in (name, STOCK.name))
            rate = tokens_per_second(steps)
            speed = f"{rate:,.0f} ({rate / tokens_per_second(stock):.2f}×)"
            return [speed, f"{steps[0].seconds:.1f}", f"{steps[-1].peak_mb:,.0f}"]

        def share(shape: Shape, corpus: Corpus) -> str:
            steps = runs[PACKED.name, shape, corpus.name]
            ratio = src_per_tgt(steps)
            return f"{2 * shape.flops_per_token(ratio) * tokens_per_second(steps) / peak:.0%}"

        names, lines = [f"{shape.name}; {corpus.name}" for shape, corpus in cases], [_machine(), ""]
        titles = ("target tokens per second", "seconds to the end of step 1", "peak memory, MB")
        for i, title in enumerate(titles):
            rows = [[t.name, *(cells(t.name, *case)[i] for case in cases)] for t in TRAINERS]
            lines += [*markdown_table([title, *names], rows), ""]
        title = f"share of the machine's {peak / 1e9:.0f} GFLOP/s in bf16"
        return lines + markdown_table([title, *names], [[PACKED.name, *(share(*c) for c in cases)]])

    def gpu(self) -> list[str]:
        return gpu.section(gpu.measure(self.corpora, self.folder, self.seconds), self.gpu_data)

    def kernels(self) -> list[str]:
        """On a GPU if there is one."""
        lines, gpu = [], torch.cuda.is_available()
        for shape in SHAPES:
            cards = {"gpu_ranks": [0], "batch_size": shape.gpu_batch} if gpu else {}
            line = command(PACKED, shape, self.corpora[0], self.folder, **cards)
            times = inside.kernels(line, 20 if cards else 1)
            rows = [[f"`{name[:70]}`", f"{x / 1000:.2f}"] for name, x in times.most_common(15)]
            rows.append(["all", f"{times.total() / 1000:.2f}"])
            lines += [*markdown_table([shape.name, "ms per step"], rows), ""]
        return lines

    def translate(self) -> list[str]:
        config, checkpoint, source, reference = self.model
        return translation.section(config, checkpoint, source, reference, self.folder)

    def start(self) -> list[str]:
        rows, corpus = [], self.corpora[0]
        for trainer in (STOCK, PACKED):
            defaults = command(
                trainer, SHAPES[0], corpus, self.folder, bucket_size=None, num_workers=None
            )
            [step] = watch(defaults, trainer.environment, bool)
            rows.append([trainer.name, f"{step.seconds:.1f}"])
        return markdown_table(
            [f"{SHAPES[0].name}; {corpus.name}", "seconds to the end of step 1"], rows
        )

    def loader(self) -> list[str]:
        rows = []
        for corpus in self.corpora:
            plain, noisy = (
                inside.loader_speed(command(t, SHAPES[0], corpus, self.folder))
                for t in (PLAIN, PACKED)
            )
            rows.append([corpus.name, f"{plain:,.0f}", f"{noisy:,.0f}", f"{noisy / plain:.0%}"])
        return markdown_table(
            ["target tokens per second", "no noise", "three noises", "ratio"], rows
        )

    def profile(self) -> list[str]:
        rows = []
        for shape, steps in zip(SHAPES, (6, 2, 2), strict=True):
            shares = inside.profile(command(PACKED, shape, self.corpora[0], self.folder), steps)
            parts = [shares[part] for part in inside.PARTS]
            rows.append([shape.name, *(f"{part:.0%}" for part in (*parts, 1 - sum(parts)))])
        return markdown_table([self.corpora[0].name, *inside.PARTS, "the rest"], rows)

    def memory(self) -> list[str]:
        corpus, small = self.corpora[0], Shape("2+2, 128/256", 2, 128, 256, 4, 0.1, 10_000)

        def peaks(trainer: Trainer, corpus: Corpus, marks: list[int], **changes: int) -> list[str]:
            line = command(trainer, small, corpus, self.folder, batch_size=1024, **changes)
            steps = watch(line, trainer.environment, lambda steps: len(steps) == marks[-1])
            return [f"{steps[mark - 1].peak_mb:,.0f}" for mark in marks]

        marks = [100, 500, 1000, 1500, 2000]
        rows = [
            [STOCK.name, *peaks(STOCK, corpus, marks[:1]), *[""] * 4],
            [PACKED.name, *peaks(PACKED, corpus, marks)],
        ]
        lines = markdown_table(["peak memory, MB, by step", *map(str, marks)], rows)
        sizes, row = [500_000, 4_500_000], [PACKED.name]
        large = replace(corpus, src=self.folder / "large.src", tgt=self.folder / "large.tgt")
        for size in sizes:
            for path, copy in ((corpus.src, large.src), (corpus.tgt, large.tgt)):
                write_lines(copy, islice(cycle(read_lines(path)), size))
            row += peaks(PACKED, large, [50], bucket_size=250_000)
        header = ["peak memory, MB, at step 50, by pairs", *(f"{size:,}" for size in sizes)]
        return [*lines, "", *markdown_table(header, [row])]


def _machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{model[1] if model else platform.machine()} ({torch.backends.cpu.get_cpu_capability()}), "
        f"{torch.get_num_threads()} threads; Python {platform.python_version()}, torch "
        f"{torch.__version__}, OpenNMT-py {version('OpenNMT-py')}, Eole 0.6.4."
    )
