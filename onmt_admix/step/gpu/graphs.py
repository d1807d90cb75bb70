"""Running a function of arrays as a CUDA graph, one for each set of shapes."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

Arrays = Sequence[Sequence[np.ndarray]]


class _Graph(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[list[Tensor]]
    output: Tensor


class Graphs:
    """The graphs share one pool of memory, which the largest of them lays out."""

    def __init__(self, device: torch.device):
        self._device, self._stream = device, torch.cuda.Stream(device)
        self._graphs: dict[object, _Graph] = {}
        self._kinds: set[object] = set()
        self._largest = 0

    def __call__(
        self, function: Callable[..., Tensor], arrays: Arrays, kind: object, size: int
    ) -> Tensor:
        """Functions of one `kind` must launch the same kernels for the same shapes."""
        key = (kind, *(array.shape for array in chain(*arrays)))
        if graph := self._graphs.get(key):
            for tensor, array in zip(chain(*graph.inputs), chain(*arrays), strict=True):
                if array.size:
                    tensor.copy_(torch.from_numpy(array).pin_memory(), non_blocking=True)
        else:
            inputs = [[torch.as_tensor(a, device=self._device) for a in part] for part in arrays]
            if size > self._largest or kind not in self._kinds:
                output = self._start_again(function, inputs)
                self._kinds.add(kind)
                self._largest = max(size, self._largest)
                self._graphs[key] = self._capture(function, inputs)
                return output
            graph = self._graphs[key] = self._capture(function, inputs)
        graph.graph.replay()
        return graph.output.clone()

    def _start_again(self, function: Callable[..., Tensor], inputs: list[list[Tensor]]) -> Tensor:
        """Free the pool and run without a graph, which compiles the kernels."""
        torch.cuda.synchronize(self._device)
        self._graphs.clear()
        torch.cuda.empty_cache()
        self._pool = torch.cuda.graph_pool_handle()
        with torch.cuda.stream(self._stream):
            output = function(*inputs)
        self._stream.synchronize()
        torch.cuda.empty_cache()
        return output

    def _capture(self, function: Callable[..., Tensor], inputs: list[list[Tensor]]) -> _Graph:
        """Not by `torch.cuda.graph`, which empties the allocator's caches each time."""
        graph = torch.cuda.CUDAGraph()
        torch.cuda.synchronize(self._device)  # a capture resets the random state of running graphs
        # The compiler cannot run in a capture.
        with torch.compiler.set_stance("eager_on_recompile"), torch.cuda.stream(self._stream):
            graph.capture_begin(self._pool, capture_error_mode="thread_local")
            try:
                output = function(*inputs)
            finally:
                graph.capture_end()
        self._stream.synchronize()
        return _Graph(graph, inputs, output)
