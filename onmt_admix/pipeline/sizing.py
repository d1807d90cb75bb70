"""What `prepare own` chooses for a corpus and a machine. Every tunable choice is in this file."""

from dataclasses import dataclass, replace

from onmt_admix.data.prepared.configs import ADMIX, Options, Training

# The recipe of docs/results.md. `choose_method` adds both directions.
RECIPE: Options = {**ADMIX, "admix_lambda": 20.0, "admix_mixed_ce": True, "admix_ramp": 0.4}
EPOCHS = 48
MIN_STEPS = 500
GPU_STEPS = 100_000  # the longest run that is planned for a GPU
CPU_SECONDS = 4 * 3600  # the longest run that is planned for a machine without a GPU


@dataclass(frozen=True)
class Size:
    from_pairs: int
    cpu_speed: int  # roughly, AdMix's target tokens per second on two cores
    training: Training  # its run length is filled in later


# Training: layers, width, feed-forward, heads, dropout, peak rate, warm-up, steps, batch.
SIZES = [
    Size(0, 11_000, Training(2, 128, 256, 4, 0.1, 0.004, 300, 0, 1024)),
    Size(20_000, 6_500, Training(4, 128, 256, 4, 0.1, 0.004, 1000, 0, 2048)),
    Size(100_000, 1_200, Training(6, 512, 1024, 4, 0.2, 0.0007, 4000, 0, 4096)),
    Size(1_000_000, 750, Training(6, 512, 2048, 8, 0.1, 0.0007, 4000, 0, 4096, accumulated=8)),
]


def choose_merges(pairs: int, gpu: bool) -> int:
    """4,000 for 10,000 pairs. On a CPU, a large output layer would take most of the time."""
    return min(max(round(40 * pairs**0.5 / 500) * 500, 500), 32_000 if gpu else 8_000)


def choose_training(pairs: int, tokens: int, gpu: bool, cores: int, steps: int | None) -> Training:
    """The largest model that the corpus can fill and the machine can train.

    `tokens` counts the subwords of one epoch, on the longer side.
    """

    def affordable_tokens(size: Size) -> float:
        return float("inf") if gpu else CPU_SECONDS * size.cpu_speed * (cores / 2) ** 0.7

    fitting = [
        s for s in SIZES if s.from_pairs <= pairs and EPOCHS * tokens <= affordable_tokens(s)
    ]
    size = fitting[-1] if fitting else SIZES[0]
    training = size.training
    if steps is None:
        updates = min(EPOCHS * tokens, affordable_tokens(size)) / training.batch_tokens
        steps = max(round(updates / training.accumulated / 100) * 100, MIN_STEPS)
        steps = min(steps, GPU_STEPS) if gpu else steps
    return replace(
        training,
        decay="linear",
        steps=steps,
        warmup_steps=max(1, min(training.warmup_steps, steps // 5)),
        valid_steps=max(1, steps // 10),
        save_steps=max(1, steps // 10),
        kept_checkpoints=5,
    )


def choose_method(steps: int, shared_vocabulary: bool) -> Options:
    """Pairs can be turned round only if both sides have one vocabulary."""
    return {**RECIPE, "admix_bidirectional_steps": steps // 2 if shared_vocabulary else 0}
