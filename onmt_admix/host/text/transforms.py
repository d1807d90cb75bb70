"""The transforms that select a method, and the plugin's options.

A transform leaves the text alone. It marks its corpus, and the trainer's loader draws the noise
on whole batches of ids, after every other transform. So its place in the list does not matter,
and validation, translation and `onmt_build_vocab` cannot see noise.
"""

from argparse import ArgumentParser
from dataclasses import dataclass
from typing import Any

from onmt.transforms import AVAILABLE_TRANSFORMS, Transform, register_transform

from onmt_admix.methods import METHODS
from onmt_admix.util.options import Options, boolean, count, fraction, one_of, option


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
    normal_embeddings: bool = option(
        False, boolean, "start embeddings from N(0, 1/size), as fairseq does, not from Xavier"
    )
    inner_dropout: bool = option(True, boolean, "apply dropout inside the feed-forward block too")
    ramp: float = option(
        0.0, fraction, "the share of train_steps over which the divergence's weight rises from zero"
    )
    bidirectional_steps: int = option(
        0, count, "train on both directions for this many steps, then on the wanted one"
    )


@dataclass(frozen=True)
class TranslationOptions(Options):
    prefix = "admix"
    full_beam: bool = option(
        False, boolean, "search on until beam_size translations have ended, not just the best one"
    )


OPTION_GROUPS: tuple[type[Options], ...] = (
    TrainerOptions,
    TranslationOptions,
    *dict.fromkeys(METHODS.values()),
)


class MethodTransform(Transform):
    @classmethod
    def add_options(cls, parser: ArgumentParser) -> None:
        """The host calls this for every transform. The first one declares all the options."""
        if cls is AVAILABLE_TRANSFORMS[next(iter(METHODS))]:
            group = parser.add_argument_group("Transform/AdMix")
            for options in OPTION_GROUPS:
                for _, name, settings in options.declared():
                    group.add_argument(f"-{name}", f"--{name}", **settings)

    def apply(self, example: dict[str, Any], *args: Any, **kwargs: Any) -> dict[str, Any]:
        return example

    def batch_apply(self, batch: list[Any], *args: Any, **kwargs: Any) -> list[Any]:
        return batch


def install() -> None:
    for name in METHODS:
        if name not in AVAILABLE_TRANSFORMS:
            # Loader workers can get a transform by pickle, which looks its class up by name.
            globals()[name] = type(name, (MethodTransform,), {"__module__": __name__})
            register_transform(name)(globals()[name])
