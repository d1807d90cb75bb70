"""The `train.yaml` and `translate.yaml` of a prepared corpus."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from onmt_admix.data.languages import Langs

Options = dict[str, Any]

MAX_SUBWORDS = 256  # training skips a longer sentence
VOCABULARY_LIMIT = 100_000  # the host's default of 32,768 would cut a vocabulary of 32,000 merges
CPU_BATCH_TOKENS = 2048  # a larger batch is no faster there, and needs more memory


@dataclass(frozen=True)
class Training:
    """A Transformer, how it is trained, and how it decodes."""

    layers: int
    width: int
    feed_forward: int
    heads: int
    dropout: float
    peak_rate: float
    warmup_steps: int
    steps: int
    batch_tokens: int
    accumulated: int = 1
    decay: str = "noam"
    valid_steps: int = 1000
    save_steps: int = 1000
    kept_checkpoints: int = 10
    beam: int = 5
    length_penalty: tuple[str, float] | None = None  # else the checkpoint's own
    replace_unk: bool = False

    @property
    def learning_rate(self) -> float:
        """The host's `noam` peaks at its learning rate over sqrt(width · warm-up steps)."""
        scale = math.sqrt(self.width * self.warmup_steps) if self.decay == "noam" else 1
        return round(self.peak_rate * scale, 5)


@dataclass(frozen=True)
class Subwords:
    """How text becomes subwords, and the names of the files that say so."""

    langs: Langs
    shared: bool
    tokenizer: Mapping[str, Any]

    def names(self, stem: str) -> list[str]:
        """For `bpe` or `vocab`: the source's file, then the target's."""
        return [f"{stem}.{'shared' if self.shared else lang}" for lang in self.langs]

    def options(self, data: Path) -> Options:
        options: Options = {}
        for side, name in zip(("src", "tgt"), self.names("bpe"), strict=True):
            options[f"{side}_subword_type"] = "bpe"
            options[f"{side}_subword_model"] = (data / name).as_posix()
            options[f"{side}_onmttok_kwargs"] = repr(dict(self.tokenizer))
        return options


def has_gpu() -> bool:
    import torch  # takes seconds, so not before the input has been checked

    return torch.cuda.is_available()


def train_config(
    data: Path,
    run: Path,
    subwords: Subwords,
    training: Training,
    changes: Mapping[str, Any],
    gpu: bool,
) -> Options:
    """`changes` holds the method's transforms, and replaces other options. None removes one."""
    src, tgt = subwords.langs
    src_vocab, tgt_vocab = subwords.names("vocab")
    batch_tokens = training.batch_tokens if gpu else min(training.batch_tokens, CPU_BATCH_TOKENS)
    config = {
        "data": {
            split: {
                "path_src": (data / f"{split}.{src}").as_posix(),
                "path_tgt": (data / f"{split}.{tgt}").as_posix(),
            }
            for split in ("train", "valid")
        },
        "save_data": (run / "samples").as_posix(),
        "src_vocab": (data / src_vocab).as_posix(),
        "tgt_vocab": (data / tgt_vocab).as_posix(),
        "share_vocab": subwords.shared,
        "src_vocab_size": VOCABULARY_LIMIT,
        "tgt_vocab_size": VOCABULARY_LIMIT,
        **{key: value for key, value in changes.items() if key.startswith("admix_")},
        "transforms": [],
        **subwords.options(data),
        "src_seq_length": MAX_SUBWORDS,
        "tgt_seq_length": MAX_SUBWORDS,
        "encoder_type": "transformer",
        "decoder_type": "transformer",
        "enc_layers": training.layers,
        "dec_layers": training.layers,
        "hidden_size": training.width,
        "word_vec_size": training.width,
        "transformer_ff": training.feed_forward,
        "heads": training.heads,
        "position_encoding": True,
        "self_attn_type": "scaled-dot",
        "share_embeddings": subwords.shared,
        "share_decoder_embeddings": True,
        "param_init": 0,
        "param_init_glorot": True,
        "admix_normal_embeddings": True,
        "dropout": [training.dropout],
        "admix_inner_dropout": False,
        "attention_dropout": [0.0],
        "label_smoothing": 0.1,
        "optim": "adam",
        "adam_beta1": 0.9,
        "adam_beta2": 0.98,
        "decay_method": training.decay,
        "learning_rate": training.learning_rate,
        "warmup_steps": training.warmup_steps,
        "max_grad_norm": 0,
        "batch_type": "tokens",
        "normalization": "tokens",
        "batch_size": batch_tokens,
        "accum_count": [training.accumulated * training.batch_tokens // batch_tokens],
        "valid_batch_size": 2048,
        "train_steps": training.steps,
        "valid_steps": training.valid_steps,
        "report_every": min(100, training.valid_steps),
        "save_model": (run / "model").as_posix(),
        "save_checkpoint_steps": training.save_steps,
        "keep_checkpoint": training.kept_checkpoints,
        "seed": 1,
        # Without a GPU, loader processes would only take cores from the training step.
        **({"world_size": 1, "gpu_ranks": [0]} if gpu else {"num_workers": 0}),
    }
    config.update(changes, transforms=["onmt_tokenize", "filtertoolong", *changes["transforms"]])
    return {key: value for key, value in config.items() if value is not None}


def translate_config(
    data: Path, run: Path, subwords: Subwords, training: Training, split: str, gpu: bool
) -> Options:
    src, tgt = subwords.langs
    return {
        "model": (run / "model_best.pt").as_posix(),
        "src": (data / f"{split}.{src}").as_posix(),
        "output": (run / f"{split}.hyp.{tgt}").as_posix(),
        "transforms": ["onmt_tokenize"],
        **subwords.options(data),
        "beam_size": training.beam,
        "admix_full_beam": True,
        **dict(zip(("length_penalty", "alpha"), training.length_penalty or (), strict=False)),
        "self_attn_type": "scaled-dot",
        "batch_type": "tokens",
        "batch_size": 2048,
        **({"gpu": 0} if gpu else {}),
        **({"replace_unk": True} if training.replace_unk else {}),
    }
