"""A grid file, and the configs of its runs."""

import copy
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from onmt_admix.data.prepared.manifest import Manifest
from onmt_admix.data.prepared.reading import read_config
from onmt_admix.evaluate.scores import Scoring
from onmt_admix.methods import TRANSFORMS
from onmt_admix.methods.presets import with_method, with_preset
from onmt_admix.util.errors import UserError
from onmt_admix.util.yaml_files import read_mapping, refuse_unknown

Config = dict[str, Any]

_KEYS: dict[str, type] = {
    **dict.fromkeys(("corpus", "config", "monolingual"), str),
    **dict.fromkeys(("base", "translate", "systems"), dict),
    **dict.fromkeys(("seeds", "splits"), list),
    "average": int,
    "robustness": bool,
}
# A system's other keys are options of onmt_train.
_SYSTEM_KEYS: dict[str, type] = {
    "preset": str,
    "method": list,
    "seeds": list,
    "backtranslate": bool,
    "combine": bool,
    "published": dict,
}
_SET_BY_THE_RUNNER = ("seed", "save_model", "gpu_ranks", "world_size", "log_file")


@dataclass(frozen=True)
class System:
    name: str
    config: Config
    seeds: list[int]
    backtranslate: bool
    published: float | None
    phrase_based: bool = False
    combined: bool = False  # with the phrase-based system


@dataclass(frozen=True)
class Grid:
    name: str
    corpus: Path
    manifest: Manifest
    systems: list[System]  # the first is the baseline
    translate: Config
    scoring: Scoring
    splits: list[str]
    average: int
    robustness: bool
    monolingual: Path | None


def read_grid(path: Path, corpus: Path | None, monolingual: Path | None, tokenized: bool) -> Grid:
    """`corpus` and `monolingual` take the place of the file's own."""
    values = read_mapping(path)
    refuse_unknown(values, _KEYS, str(path))
    _check_types(values, _KEYS, str(path))
    if not (corpus or "corpus" in values):
        raise UserError(f"{path} names no corpus. Give --corpus, a folder that prepare wrote.")
    corpus = corpus or Path(values["corpus"])
    manifest = Manifest.read(corpus)
    base = _changed(
        read_config(values.get("config", corpus / "train.yaml")),
        values.get("base", {}),
        f"{path}, base",
    )
    systems = [
        _system(f"{path}, system {name}", str(name), base, changes or {}, values, manifest)
        for name, changes in values.get("systems", {}).items()
    ]
    if not systems:
        raise UserError(f"{path} lists no systems.")
    monolingual = monolingual or (Path(values["monolingual"]) if "monolingual" in values else None)
    if any(system.backtranslate for system in systems) and not (
        monolingual and monolingual.is_file()
    ):
        raise UserError(f"{path} back-translates. Give --monolingual, a file of target-side text.")
    if systems[0].phrase_based and (
        values.get("robustness") or any(system.backtranslate for system in systems)
    ):
        raise UserError(f"{path}: robustness and backtranslate need a neural system listed first.")
    splits = values.get("splits", ["valid"])
    refuse_unknown(splits, {"valid", "test", *manifest.splits}, f"{path}, splits", "set")
    if not manifest.splits.keys() & set(splits):
        raise UserError(f"{path}, splits: {corpus} has no test set. Add valid, or prepare one.")
    if values.get("average", 1) < 1:
        raise UserError(f"{path}: average must be 1 or more.")
    return Grid(
        path.stem,
        corpus,
        manifest,
        systems,
        {**read_config(corpus / "translate.yaml"), **values.get("translate", {})},
        Scoring(tokenized or manifest.tokenized, manifest.lowercase),
        [split for split in splits if split in manifest.splits],
        # A rate that falls to zero averages by itself, and earlier checkpoints only drag it down.
        values.get("average", 1 if base.get("decay_method") == "linear" else 5),
        values.get("robustness", False),
        monolingual,
    )


def _system(
    where: str, name: str, base: Config, changes: Any, grid: Config, manifest: Manifest
) -> System:
    if not re.fullmatch(r"[\w.+=-]+( [\w.+=-]+)*", name):
        raise UserError(f"{where}: a name may hold letters, digits, spaces and . + = - _ only.")
    if not isinstance(changes, dict):
        raise UserError(f"{where}: expected options of the form `key: value`.")
    _check_types(changes, _SYSTEM_KEYS, where)
    for key in _SET_BY_THE_RUNNER:
        if key in changes or key in grid.get("base", {}):
            raise UserError(f"{where}: {key} is set by the runner. Use seeds, --out or --gpus.")
    seeds = changes.get("seeds", grid.get("seeds", [1]))
    if (
        not seeds
        or not all(type(s) is int and s >= 0 for s in seeds)
        or len(set(seeds)) < len(seeds)
    ):
        raise UserError(f"{where}: seeds must be different whole numbers of 0 or more.")
    task = f"{manifest.recipe} {manifest.src_lang}-{manifest.tgt_lang}"
    published = changes.get("published", {}).get(task)

    if "smt" in changes.get("method", []):
        if len(changes["method"]) > 1 or changes.keys() - {"method", "seeds", "published"}:
            raise UserError(
                f"{where}: method [smt] stands alone, with seeds and published at most."
            )
        return System(name, base, seeds, False, published, phrase_based=True)

    config = _changed(base, changes, where)
    if set(TRANSFORMS).isdisjoint(config.get("transforms", [])):
        raise UserError(f"{where} names no method. For a baseline, use preset: baseline.")
    # One process now makes the updates that the config's ranks would.
    if (ranks := config.get("world_size", 1)) > 1:
        config["accum_count"] = [ranks * count for count in config.get("accum_count", [1])]
    config = {k: v for k, v in config.items() if k not in _SET_BY_THE_RUNNER and v is not None}
    backtranslate, combined = (changes.get(key, False) for key in ("backtranslate", "combine"))
    return System(name, config, seeds, backtranslate, published, combined=combined)


def _changed(config: Config, changes: Config, where: str) -> Config:
    """A preset comes first, then a method in place of its transforms, then single options."""
    if preset := changes.get("preset", changes.get("admix_preset")):
        config = with_preset(config, preset, where)
    options = {k: v for k, v in changes.items() if k not in (*_SYSTEM_KEYS, "admix_preset")}
    config = copy.deepcopy({**config, **options})
    if "method" in changes:
        refuse_unknown(changes["method"], TRANSFORMS, where, "method")
        config = with_method(config, changes["method"])
    return config


def _check_types(values: Config, types: dict[str, type], where: str) -> None:
    kinds = {
        str: "a path or a name",
        dict: "a mapping",
        list: "a list",
        int: "a number",
        bool: "true or false",
    }
    for key, kind in types.items():
        if key in values and not isinstance(values[key], kind):
            raise UserError(f"{where}: {key} must be {kinds[kind]}.")


def reversed_direction(config: Config) -> Config:
    """The same training with source and target exchanged."""

    def other(key: str) -> str:
        return re.sub(
            r"(?<![a-z])(src|tgt)(?![a-z])", lambda m: "tgt" if m[0] == "src" else "src", key
        )

    one_way = ("admix_teach_monolingual", "admix_teach_model", "admix_parent")
    flipped = {other(key): value for key, value in config.items() if key not in one_way}
    if config.get("share_vocab"):
        # With a shared vocabulary the host reads the source side's options alone.
        flipped.update({key: value for key, value in config.items() if "src_" in key})
    corpora = config["data"].items()
    flipped["data"] = {name: {other(k): v for k, v in corpus.items()} for name, corpus in corpora}
    return flipped
