"""The plugin's options that belong to no one method."""

from dataclasses import dataclass

from onmt_admix.methods import METHODS
from onmt_admix.methods.new_pairs import Splice, Teach
from onmt_admix.util.options import (
    Options,
    boolean,
    count,
    fraction,
    non_negative,
    one_of,
    option,
    switch,
)


@dataclass(frozen=True)
class TrainerOptions(Options):
    prefix = "admix"
    step: str = option(
        "auto",
        one_of("auto", "packed", "reference"),
        "auto takes the fastest step that the model and the device allow",
    )
    precision: str = option(
        "auto",
        one_of("auto", "fp32", "bf16"),
        "auto follows model_dtype if that is set, and else takes bf16 where it is native",
    )
    normal_embeddings: bool | None = option(
        None, switch, "start embeddings from N(0, 1/size); auto does, unless another start is set"
    )
    inner_dropout: bool = option(True, boolean, "apply dropout inside the feed-forward block too")
    weight_decay: float = option(
        0.0, non_negative, "each step shrinks the matrices by this times the learning rate"
    )
    ramp: float = option(
        0.0, fraction, "the share of train_steps over which the divergence's weight rises from zero"
    )
    bidirectional_steps: int = option(
        0, count, "train on both directions for this many steps, then on the wanted one"
    )
    fit_length: bool = option(
        False, boolean, "at the end, keep the best checkpoint from stopping early and from copying"
    )
    minutes: float = option(0.0, non_negative, "lower train_steps so that the steps end in time")
    parent: str = option("", str, "a checkpoint whose weights a new run starts from")
    preset: str = option(
        "", one_of("", "baseline", "paper", "recipe"), "a method with its options, by name"
    )


@dataclass(frozen=True)
class TranslationOptions(Options):
    prefix = "admix"
    full_beam: bool | None = option(
        None, switch, "search on until beam_size translations have ended; auto does for a method"
    )


OPTION_GROUPS: tuple[type[Options], ...] = (
    TrainerOptions,
    TranslationOptions,
    Splice,
    Teach,
    *dict.fromkeys(METHODS.values()),
)
