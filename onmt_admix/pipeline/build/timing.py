"""How long a build takes, and how a budget is shared out. Speeds are rough, and for two cores."""

from dataclasses import dataclass
from typing import Any

from onmt_admix.methods.new_pairs import MOST_ALIGNED_PAIRS, Splice
from onmt_admix.pipeline.sizing import SIZES
from onmt_admix.smt.training import MAX_TUNING_PAIRS

# Past either, the phrase-based system takes gigabytes, and the neural one is far ahead of it.
MOST_PAIRS, MOST_WORDS = 100_000, 2_000_000
LEAST_NEURAL_SECONDS = 60  # of steps
STRETCH = 3  # a budget may make the neural run so many times as long as it would be
_ESTIMATED, _TUNED, _COMBINED = 3500, 300, 300  # words per second
_ALIGNED = 15_000  # the same, on any number of cores
_START, _TEACHER, _GPU_STEP = 45, 110, 0.02  # seconds
_FEWEST_SCORED = 100


@dataclass(frozen=True)
class Timing:
    pairs: int
    words: int  # of the training targets
    valid: int  # pairs
    test: int
    length: float  # words in a validation source
    cores: int
    gpu: bool
    minutes: float | None

    @property
    def suits_phrases(self) -> bool:
        return self.pairs <= MOST_PAIRS and self.words <= MOST_WORDS

    @property
    def scored(self) -> int:
        """The most pairs of a set that are tuned on or scored."""
        if not self.minutes:
            return MAX_TUNING_PAIRS
        affordable = 0.08 * 60 * self.minutes * self._rate(_COMBINED) / self.length
        return int(min(MAX_TUNING_PAIRS, max(_FEWEST_SCORED, affordable)))

    @property
    def phrases(self) -> float:
        """Seconds, as are the next four."""
        tuning = min(self.valid, self.scored) * self.length / self._rate(_TUNED)
        return self.suits_phrases * (10 + self.words / self._rate(_ESTIMATED) + tuning)

    @property
    def finishing(self) -> float:
        sentences = min(self.valid, self.scored) + min(self.test, self.scored)
        return 15 + sentences * self.length / self._rate(_COMBINED)

    @property
    def aligning(self) -> float:
        return (self.pairs <= MOST_ALIGNED_PAIRS) * self.words / _ALIGNED

    def around_steps(self, config: dict[str, Any]) -> float:
        aligning = self.aligning * (Splice.prefix in config.get("transforms", ()))
        return _START + aligning + _TEACHER * ("admix_teach_share" in config)

    def steps(self, config: dict[str, Any], cores: int) -> float:
        if self.gpu:
            return config["train_steps"] * _GPU_STEP * config["accum_count"][0]
        shape = config.get("enc_layers", 6), config.get("transformer_ff", 2048)
        size = next(
            (s for s in SIZES if (s.training.layers, s.training.feed_forward) >= shape), SIZES[-1]
        )
        tokens = config["train_steps"] * config["batch_size"] * config["accum_count"][0]
        # The teacher's pairs take one pass, and AdMix's two.
        return tokens / size.speed(cores) * (1 - config.get("admix_teach_share", 0) / 2)

    def _rate(self, on_two_cores: float) -> float:
        return on_two_cores * (self.cores / 2) ** 0.7
