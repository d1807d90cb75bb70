"""The augmentation methods, and the transform names that select them."""

from collections.abc import Iterable, Mapping
from typing import Any

from onmt_admix.methods.admix import OPERATIONS, AdMix
from onmt_admix.methods.base import Method
from onmt_admix.methods.cutoff import Cutoff
from onmt_admix.methods.gaussian_noise import GaussianNoise
from onmt_admix.methods.new_pairs import Splice, Teach
from onmt_admix.methods.no_augment import NoAugment
from onmt_admix.methods.rdrop import RDrop
from onmt_admix.methods.seqmix import SeqMix
from onmt_admix.methods.simcut import SimCut
from onmt_admix.methods.switch_out import SwitchOut
from onmt_admix.methods.word_drop import WordDrop
from onmt_admix.methods.word_swap import WordSwap
from onmt_admix.util.errors import UserError

_OTHERS = (NoAugment, WordSwap, WordDrop, SwitchOut, SeqMix, GaussianNoise, RDrop, Cutoff, SimCut)

METHODS: dict[str, type[Method]] = {
    **dict.fromkeys(OPERATIONS, AdMix),
    **{method.prefix: method for method in _OTHERS},
}
TRANSFORMS = [*METHODS, Splice.prefix, Teach.prefix]


def select(corpus: str, transforms: Iterable[str], options: Mapping[str, Any]) -> Method:
    """The method that a corpus's transforms ask for."""
    asked = set(transforms)
    names = tuple(name for name in METHODS if name in asked)
    if len({METHODS[name] for name in names}) > 1:
        raise UserError(
            f"corpus {corpus}: the transforms {', '.join(names)} select different methods. "
            "Keep one method per corpus."
        )
    if not names:
        return NoAugment()
    if METHODS[names[0]] is AdMix:
        return AdMix.read(options, operations=names)
    return METHODS[names[0]].read(options)
