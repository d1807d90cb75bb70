"""Methods with their options, by name. A preset leaves the model and its optimiser alone."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

from onmt_admix.methods import METHODS, TRANSFORMS
from onmt_admix.methods.admix import OPERATIONS
from onmt_admix.methods.new_pairs import Splice, Teach
from onmt_admix.util.options import Options
from onmt_admix.util.yaml_files import refuse_unknown

Config = dict[str, Any]

PRESETS: dict[str, Config] = {
    "baseline": {"transforms": ["no_augment"]},
    "paper": {
        "transforms": list(OPERATIONS),
        "admix_gamma": 0.1,
        "admix_alpha": 1.0,
        "admix_beta": 1.0,
        "admix_lambda": 10.0,
    },
    "recipe": {
        "transforms": [*OPERATIONS, Splice.prefix, Teach.prefix],
        "admix_lambda": 5.0,
        "admix_mixed_ce": True,
    },
}
_GROUPS: list[type[Options]] = [*METHODS.values(), Splice, Teach]
# What a preset replaces.
METHOD_OPTIONS = {
    *(name for group in _GROUPS for _, name, _ in group.declared()),
    *("admix_ramp", "admix_bidirectional_steps", "admix_preset"),
}


def with_preset(config: Mapping[str, Any], name: str, where: str) -> Config:
    refuse_unknown([name], PRESETS, where, "preset")
    options = dict(PRESETS[name])
    kept = {key: value for key, value in config.items() if key not in METHOD_OPTIONS}
    return {**with_method(kept, options.pop("transforms")), **options}


def without(name: str, config: Mapping[str, Any]) -> Config:
    """Without this transform and its options."""
    config = {k: copy.deepcopy(v) for k, v in config.items() if not k.startswith(name)}
    for holder in _with_transforms(config):
        holder["transforms"] = [x for x in holder.get("transforms") or [] if x != name]
    return config


def with_method(config: Mapping[str, Any], transforms: Sequence[str]) -> Config:
    """With these in place of the plugin's transforms, in every list."""
    config = copy.deepcopy(dict(config))
    for holder in _with_transforms(config):
        others = [name for name in holder.get("transforms") or [] if name not in TRANSFORMS]
        holder["transforms"] = [*others, *transforms]
    return config


def _with_transforms(config: Config) -> list[Config]:
    """The config, and each corpus that has a list of its own."""
    corpora = config["data"].values() if isinstance(config.get("data"), dict) else ()
    return [config, *(c for c in corpora if isinstance(c, dict) and "transforms" in c)]
