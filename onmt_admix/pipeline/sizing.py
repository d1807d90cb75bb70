"""What `prepare own` chooses for a corpus and a machine. Every tunable choice is in this file."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from onmt_admix.data.prepared.configs import Options, Training
from onmt_admix.data.prepared.manifest import DICTIONARY
from onmt_admix.methods.admix import OPERATIONS
from onmt_admix.methods.new_pairs import MOST_ALIGNED_PAIRS, Splice, Teach
from onmt_admix.methods.presets import PRESETS, without

EPOCHS = 40
STEPS_PER_ROOT_TOKEN = 25  # a small corpus gets more epochs, since it is given new pairs
GPU_STEPS = 100_000  # the longest run that is planned for a GPU
CPU_SECONDS = 4 * 3600  # the longest run that is planned for a machine without a GPU
# Where the geometric mean of a corpus's pairs and tokens is this, half of the pairs in training are
# the teacher's. On a larger corpus the pupil outgrows it, and its share falls fast.
HALF_TAUGHT, MOST_TAUGHT, LEAST_TAUGHT = 38_000, 0.75, 0.3
PIECES_PER_WORD = 1.5  # where subwords have not been counted
WITH_PARENT = 0.3  # of the rate and of the steps of a new model

_SMALL = {
    "optim": "muon",
    "admix_weight_decay": 0.1,
    "position_encoding": False,
    "max_relative_positions": 8,
}


@dataclass(frozen=True)
class Size:
    from_pairs: int
    cpu_speed: int  # roughly, AdMix's target tokens per second on two cores
    training: Training  # its run length is filled in later
    options: Options

    def speed(self, cores: int) -> float:
        return self.cpu_speed * (cores / 2) ** 0.7


# Training: layers, width, feed-forward, heads, dropout, peak rate, warm-up, steps, batch.
SIZES = [
    Size(0, 12_000, Training(2, 128, 256, 4, 0.1, 0.006, 100, 0, 1024), _SMALL),
    Size(20_000, 6_500, Training(4, 128, 256, 4, 0.1, 0.006, 300, 0, 2048), _SMALL),
    Size(100_000, 1_200, Training(6, 512, 1024, 4, 0.2, 0.0007, 4000, 0, 4096), {}),
    Size(1_000_000, 750, Training(6, 512, 2048, 8, 0.1, 0.0007, 4000, 0, 4096, accumulated=8), {}),
]


def choose_merges(pairs: int, gpu: bool) -> int:
    """4,000 for 10,000 pairs. On a CPU, a large output layer would take most of the time."""
    return min(max(round(40 * pairs**0.5 / 500) * 500, 500), 32_000 if gpu else 8_000)


def choose(
    pairs: int, tokens: int, gpu: bool, cores: int, steps: int | None, parent: bool
) -> tuple[Training, Options]:
    """The largest model that the corpus can fill and the machine can train, and its method.

    `tokens` counts the subwords of one epoch, on the longer side.
    """

    def affordable(size: Size) -> float:
        return float("inf") if gpu else CPU_SECONDS * size.speed(cores)

    fitting = [s for s in SIZES if s.from_pairs <= pairs and EPOCHS * tokens <= affordable(s)]
    size = fitting[-1] if fitting else SIZES[0]
    training, share = size.training, WITH_PARENT if parent else 1
    if steps is None:
        wanted = share * max(EPOCHS * tokens, STEPS_PER_ROOT_TOKEN * 1024 * tokens**0.5)
        updates = min(wanted, affordable(size)) / training.batch_tokens / training.accumulated
        steps = max(round(updates / 100) * 100, 100)
        steps = min(steps, GPU_STEPS) if gpu else steps
    training = replace(
        training,
        peak_rate=training.peak_rate * share,
        decay="linear",
        steps=steps,
        warmup_steps=max(1, min(training.warmup_steps, steps // 5)),
        valid_steps=max(1, steps // 10),
        save_steps=max(1, steps // 10),
        kept_checkpoints=5,
    )
    return training, {
        **choose_method(pairs, tokens, parent),
        **size.options,
        "admix_fit_length": True,
    }


def choose_method(pairs: int, tokens: int, parent: bool) -> Options:
    """The recipe, without the new pairs that a corpus is too large for.

    A parent knows more than a teacher could that has seen the new pairs alone.
    """
    method = {**PRESETS["recipe"], "transforms": list(OPERATIONS)}
    if pairs <= MOST_ALIGNED_PAIRS:
        method["transforms"].append(Splice.prefix)
    if (taught := _taught(pairs, tokens)) and not parent:
        method["transforms"].append(Teach.prefix)
        method["admix_teach_share"] = taught
    return method


def _taught(pairs: float, tokens: float) -> float:
    share = min(MOST_TAUGHT, 1 / (1 + ((pairs * tokens) ** 0.5 / HALF_TAUGHT) ** 3))
    return round(share, 2) * (share >= LEAST_TAUGHT)


def for_more_pairs(config: Options, real: int, pairs: int, words: int) -> Options:
    """The config, once its `real` pairs have grown to `pairs`, with `words` in their targets.

    In the same steps, a regularised model learns no more from them. And they replace the teacher.
    """
    if steps := config.get("train_steps"):
        config = {**config, "train_steps": round(steps * (pairs / real) ** 0.5)}
    if "admix_teach_share" not in config:
        return config
    share = min(config["admix_teach_share"], _taught(pairs, PIECES_PER_WORD * words))
    return {**config, "admix_teach_share": share} if share else without(Teach.prefix, config)


def choose_weights(collections: Mapping[str, int], entries: int) -> dict[str, int]:
    """By the square root of their sizes, so that a large collection does not drown a small one."""
    shares = {name: pairs**0.5 for name, pairs in collections.items()}
    if entries:
        shares[DICTIONARY] = min(entries / sum(collections.values()), 0.5) * sum(shares.values())
    return {
        name: max(1, round(20 * share / sum(shares.values()))) for name, share in shares.items()
    }
