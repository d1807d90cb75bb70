"""The true mean of checkpoints. The host updates a tied tensor once for each of its names."""

from collections.abc import Sequence

import torch

from onmt_admix.host.model.checkpoints import SHORTLIST, STATE_KEY, released, shortlist_of
from onmt_admix.host.portability import Checkpoint, load
from onmt_admix.util.errors import UserError

_PARTS = ("model", "generator")


def average_models(_: object, paths: Sequence[str], fp32: bool = False) -> Checkpoint:
    return average(paths, fp32)


def average(paths: Sequence[str], fp32: bool = False) -> Checkpoint:
    first = load(paths[0])
    if not all(first.get(part) for part in _PARTS):
        raise UserError(f"{paths[0]} does not hold all of a model's weights.")
    tensors, shortlist = _tensors(first), shortlist_of(first, paths[0])
    # Tied tensors share one sum, and so stay tied in the file.
    owners = {tensor.data_ptr(): name for name, tensor in tensors.items()}
    sums = {name: tensors[name].to(torch.float64, copy=True) for name in owners.values()}
    for path in paths[1:]:
        checkpoint = load(path)
        others = _tensors(checkpoint)
        if checkpoint["vocab"] != first["vocab"] or _shapes(others) != _shapes(tensors):
            raise UserError(f"{path} and {paths[0]} differ in vocabulary or model size.")
        for name, total in sums.items():
            total += others[name]
        shortlist = shortlist if shortlist_of(checkpoint, path) == shortlist else None
    means = {
        name: (total / len(paths)).to(torch.float32 if fp32 else tensors[name].dtype)
        for name, total in sums.items()
    }
    result = released({**first, "model": {}, "generator": {}})
    result[STATE_KEY].get("facts", {}).pop("scores", None)  # they are of the first model
    result[STATE_KEY][SHORTLIST] = shortlist
    for (part, key), tensor in tensors.items():
        result[part][key] = means[owners[tensor.data_ptr()]]
    return result


def _tensors(checkpoint: Checkpoint) -> dict[tuple[str, str], torch.Tensor]:
    return {(part, k): v for part in _PARTS for k, v in (checkpoint.get(part) or {}).items()}


def _shapes(tensors: dict[tuple[str, str], torch.Tensor]) -> dict[tuple[str, str], torch.Size]:
    return {name: tensor.shape for name, tensor in tensors.items()}
