"""The transforms that select a method.

A transform leaves the text alone. It marks its corpus, and the trainer's loader draws the noise
on whole batches of ids, after every other transform. So its place in the list does not matter,
and validation, translation and `onmt_build_vocab` cannot see noise.
"""

from argparse import ArgumentParser
from typing import Any

from onmt.transforms import AVAILABLE_TRANSFORMS, Transform, register_transform

from onmt_admix.methods import TRANSFORMS
from onmt_admix.methods.settings import OPTION_GROUPS


class MethodTransform(Transform):
    @classmethod
    def add_options(cls, parser: ArgumentParser) -> None:
        """The host calls this for every transform. The first one declares all the options."""
        if cls is AVAILABLE_TRANSFORMS[TRANSFORMS[0]]:
            group = parser.add_argument_group("Transform/AdMix")
            for options in OPTION_GROUPS:
                for _, name, settings in options.declared():
                    group.add_argument(f"-{name}", f"--{name}", **settings)

    def apply(self, example: dict[str, Any], *args: Any, **kwargs: Any) -> dict[str, Any]:
        return example

    def batch_apply(self, batch: list[Any], *args: Any, **kwargs: Any) -> list[Any]:
        return batch


def add_methods(transforms: dict[str, Any]) -> dict[str, Any]:
    for name in TRANSFORMS:
        # Loader workers can get a transform by pickle, which looks its class up by name.
        globals()[name] = type(name, (MethodTransform,), {"__module__": __name__})
        register_transform(name)(globals()[name])
    return transforms
