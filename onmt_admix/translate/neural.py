"""A neural model on CTranslate2."""

import ctypes
import json
import os
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import ctranslate2
import numpy as np

from onmt_admix.data.codec import Codec
from onmt_admix.data.pieces import alphabet_of
from onmt_admix.data.text_model import NAME, TextModel
from onmt_admix.translate.translator import Search
from onmt_admix.util.errors import UserError

_CUBLAS = "cublas64_12.dll" if sys.platform == "win32" else "libcublas.so.12"


class NeuralTranslator:
    def __init__(self, folder: Path, search: Search):
        stored = json.loads((folder / NAME).read_bytes())
        text, vocabularies = TextModel(**stored["text"]), stored["vocabularies"]
        self._codec, self._beam = Codec(text, vocabularies), search.beam
        self._alpha = stored["alpha"]
        self.langs, self.alphabet = text.langs, alphabet_of(vocabularies["src"])
        if _use_gpu(search.device):
            self._engine = ctranslate2.Translator(str(folder), "cuda", compute_type="float32")
            self._batch = 4096
        else:
            _allow_avx512()
            # One batch for each core is faster than all cores on each batch.
            threads = {"inter_threads": search.cores, "intra_threads": 1}
            self._engine = ctranslate2.Translator(str(folder), compute_type="int8", **threads)
            self._batch = 384

    def split(self, word: str) -> list[str]:
        return self._codec.split(word)

    def translate(self, sentences: Sequence[str], n_best: int = 1) -> list[list[str]]:
        sources = [self._codec.encode(sentence) if sentence else [] for sentence in sentences]
        results = self._engine.translate_batch(
            sources,
            target_prefix=[self._codec.prefix] * len(sources) if self._codec.prefix else None,
            max_batch_size=self._batch,
            batch_type="tokens",
            beam_size=max(self._beam, n_best),
            num_hypotheses=n_best,
            length_penalty=self._alpha,
            max_input_length=1024,
            max_decoding_length=min(4 * max(map(len, sources), default=0) + 50, 1024),
            disable_unk=True,
            use_vmap=True,  # if the folder has one
        )
        return [list(map(self._codec.decode, result.hypotheses)) for result in results]

    def score(self, sources: Sequence[str], targets: Sequence[str]) -> list[list[float]]:
        """The log-probability of each piece of each target, and of its end."""
        encoded = {source: self._codec.encode(source) for source in set(sources)}
        results = self._engine.score_batch(
            [encoded[source] for source in sources],
            [self._codec.encode(target, "tgt") for target in targets],
            max_batch_size=self._batch,
            batch_type="tokens",
        )
        return [result.log_probs for result in results]


def _allow_avx512() -> None:
    """CTranslate2 uses it only when told to. Before Ice Lake, it slowed the processor's clock."""
    if "AVX512_ICL" in np.show_config(mode="dicts")["SIMD Extensions"].get("found", ()):
        os.environ.setdefault("CT2_FORCE_CPU_ISA", "AVX512")


def _use_gpu(device: str) -> bool:
    if device == "cpu":
        return False
    if not ctranslate2.get_cuda_device_count():
        problem = "CTranslate2 finds no GPU."
    elif _load_cublas():
        return True
    else:
        problem = "CTranslate2 needs cuBLAS 12 for the GPU. Run: pip install nvidia-cublas-cu12"
        if device == "auto":
            print(f"Translating on the CPU. {problem}", file=sys.stderr)
    if device == "cuda":
        raise UserError(problem)
    return False


def _load_cublas() -> bool:
    """A current torch brings version 13. The one that pip installs is on no search path."""
    package = find_spec("nvidia")
    folders = map(Path, package.submodule_search_locations or () if package else ())
    for path in (
        *(found for folder in folders for found in folder.glob(f"cublas/*/{_CUBLAS}")),
        _CUBLAS,
    ):
        try:
            ctypes.CDLL(str(path))
        except OSError:
            continue
        return True
    return False
