"""What other tools need from a checkpoint: embeddings, its tokeniser, a CTranslate2 copy."""

from pathlib import Path

import ctranslate2
from onmt.transforms import TransformPipe, get_transforms_cls, make_transforms
from torch import Tensor

from onmt_admix.host.config import checks
from onmt_admix.host.model import checkpoints
from onmt_admix.host.text.tokenisers import trained_tokenisers, without_sampling
from onmt_admix.util.errors import UserError
from onmt_admix.util.lines import clean, escape, unescape


def source_embeddings(path: Path) -> tuple[list[str], Tensor]:
    checkpoint = checkpoints.load(path)
    table = checkpoint["model"]["encoder.embeddings.make_embedding.emb_luts.0.weight"]
    return checkpoint["vocab"]["src"], table


class Subwords:
    """Text to a model's tokens and back, as in its training."""

    def __init__(self, path: Path):
        opt = without_sampling(checkpoints.load(path)["opt"])
        if opt.n_src_feats or set(opt._all_transform) & {"prefix", "suffix"}:
            raise UserError(f"{path} needs source features or tags, so use onmt_translate for it.")
        checks.check_subword_models(opt)
        # The files that it learnt to translate from, where their names are unambiguous.
        self.sources = {
            c["path_src"] for c in opt.data.values() if Path(c["path_src"]).is_absolute()
        }
        names = trained_tokenisers(opt)
        transforms = make_transforms(opt, get_transforms_cls(names), None)
        self._pipe = TransformPipe.build_from([transforms[name] for name in names])

    def split(self, line: str) -> list[str]:
        return self._pipe.apply({"src": escape(line).split(" "), "tgt": None})["src"]

    def join(self, tokens: list[str]) -> str:
        return unescape(clean(self._pipe.apply_reverse(" ".join(tokens)))) if tokens else ""


def convert_to_ctranslate2(path: Path, folder: Path) -> None:
    try:
        ctranslate2.converters.OpenNMTPyConverter(str(path)).convert(str(folder), force=True)
    except ValueError as error:
        raise UserError(f"CTranslate2 cannot run {path}: {' '.join(str(error).split())}") from None
