"""The host as a translator, for any model that it can load."""

import os
from collections.abc import Sequence
from pathlib import Path

from onmt.translate.translator import build_translator
from onmt.utils.misc import set_random_seed, use_gpu

from onmt_admix.data.codec import Codec
from onmt_admix.data.pieces import alphabet_of
from onmt_admix.host.config.parsing import parse_translation
from onmt_admix.host.translation.checks import check_options
from onmt_admix.host.translation.fitting import SAMPLE, fit_to_model
from onmt_admix.host.translation.lines import LineTranslator
from onmt_admix.step.hardware import naming_options_to_lower


class HostTranslator:
    """`arguments` are those of `onmt_translate`. `sample` shows whether the input is split."""

    def __init__(self, model: Path, arguments: Sequence[str] = (), sample: Sequence[str] = ()):
        files = [f"--model={model}", "--src=input", f"--output={os.devnull}", "--n_best=1"]
        opt = self._opt = parse_translation([*arguments, *files])
        check_options(opt)
        fit_to_model(opt, "the input", sample[:SAMPLE])
        set_random_seed(opt.seed, use_gpu(opt))
        self._engine = build_translator(opt, opt.gpu, report_score=False)
        self.vocabularies = {s: self._engine.vocabs[s].ids_to_tokens for s in ("src", "tgt")}
        self.langs, self.alphabet = opt._text.langs, alphabet_of(self.vocabularies["src"])
        self.split = Codec(opt._text, self.vocabularies).split if opt._text.files else str.split

    def translate(self, sentences: Sequence[str], n_best: int = 1) -> list[list[str]]:
        self._opt.n_best = self._engine.n_best = min(n_best, self._opt.beam_size)
        with naming_options_to_lower("batch_size or beam_size"):
            return [
                texts
                for _, texts in LineTranslator(self._engine, self._opt)("the input", sentences)
            ]
