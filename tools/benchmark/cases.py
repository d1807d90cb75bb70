"""The corpora, shapes and trainers that are compared, and the config for each combination."""

import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyonmttok

from onmt_admix.util.files import write_lines
from onmt_admix.util.lines import read_lines
from onmt_admix.util.yaml_files import write_mapping

ROOT = Path(__file__).resolve().parents[2]
ADMIX = ["admix_replace", "admix_swap", "admix_drop"]
Config = dict[str, Any]


@dataclass(frozen=True)
class Corpus:
    """Split into 10,000 joint merges beforehand, so that no trainer is timed on tokenising."""

    name: str
    src: Path
    tgt: Path
    tokens: list[str]

    @classmethod
    def prepare(cls, name: str, paths: list[str], folder: Path) -> "Corpus":
        learner = pyonmttok.BPELearner(tokenizer=pyonmttok.Tokenizer("space"), symbols=10_000)
        for path in paths:
            learner.ingest_file(path)
        learner.learn(str(folder / "merges"))
        tokenizer = pyonmttok.Tokenizer(
            "space", bpe_model_path=str(folder / "merges"), joiner_annotate=True
        )
        counts, outputs = Counter[str](), [folder / f"{name}.src", folder / f"{name}.tgt"]
        for path, output in zip(paths, outputs, strict=True):
            lines = [tokenizer(line) for line in read_lines(path)]
            counts.update(token for line in lines for token in line)
            write_lines(output, map(" ".join, lines))
        return cls(name, *outputs, [token for token, _ in counts.most_common()])


@dataclass(frozen=True)
class Shape:
    name: str
    layers: int
    width: int
    feed_forward: int
    heads: int
    dropout: float
    vocabulary: int
    gpu_batch: int = 4096

    def flops_per_token(self, src_per_tgt: float) -> float:
        """Of one branch's linear layers, forward and backward, per target token."""
        square, block = self.width**2, 2 * self.width * self.feed_forward
        source = self.layers * (6 * square + block)
        target = self.layers * (6 * square + block) + self.width * self.vocabulary
        return 6 * (src_per_tgt * source + target)


SHAPES = [
    Shape("4+4, 128/256", 4, 128, 256, 4, 0.3, 10_000),
    Shape("De-En", 6, 512, 1024, 4, 0.3, 10_000, 8192),
    Shape("En-De", 6, 512, 2048, 8, 0.1, 32_000, 8192),
]


@dataclass(frozen=True)
class Trainer:
    name: str
    options: Config = field(default_factory=dict)
    environment: dict[str, str] = field(default_factory=dict)
    prelude: str = ""  # Python that runs before the trainer


_OFF = {"ONMT_ADMIX": "off"}
_KEEP_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**36)}
STOCK = Trainer("stock plain", {}, _OFF)
PACKED = Trainer("packed AdMix, bf16", {"transforms": ADMIX, "admix_precision": "bf16"})
PLAIN = Trainer(
    "packed `no_augment`, bf16", {"transforms": ["no_augment"], "admix_precision": "bf16"}
)
EOLE = Trainer("Eole plain, bf16")
TRAINERS = [
    STOCK,
    PACKED,
    Trainer("stock plain, allocator settings", {}, {**_OFF, **_KEEP_MEMORY}),
    Trainer(
        "reference AdMix, fp32",
        {**PACKED.options, "admix_precision": "fp32", "admix_step": "reference"},
    ),
    Trainer("packed AdMix, fp32", {**PACKED.options, "admix_precision": "fp32"}),
    PLAIN,
    EOLE,
]


def command(
    trainer: Trainer,
    shape: Shape,
    corpus: Corpus,
    folder: Path,
    report_every: int = 1,
    **changes: Any,
) -> list[str]:
    """Write the config, and return the command that trains with it. None removes an option."""
    spare = (f"unused{i}" for i in range(shape.vocabulary))
    tokens = [*corpus.tokens, *spare][: shape.vocabulary - 4]
    write_lines(folder / "vocab", (f"{token}\t1" for token in tokens))
    general = {
        "data": {"train": {"path_src": str(corpus.src), "path_tgt": str(corpus.tgt), "weight": 1}},
        "src_vocab": str(folder / "vocab"),
        "share_vocab": True,
        "report_every": report_every,
        "seed": 1,
    }
    model = {
        "layers": shape.layers,
        "hidden_size": shape.width,
        "transformer_ff": shape.feed_forward,
        "heads": shape.heads,
        "share_embeddings": True,
        "share_decoder_embeddings": True,
    }
    training = {
        "batch_type": "tokens",
        "batch_size": 4096,
        "normalization": "tokens",
        "bucket_size": 32_768,
        "num_workers": 0,
        "optim": "adam",
        "learning_rate": 0.0001,
        "dropout": [shape.dropout],
        "attention_dropout": [0.1],
        "label_smoothing": 0.1,
        "keep_checkpoint": 0,
        **changes,
    }
    training = {key: value for key, value in training.items() if value is not None}
    path = folder / "config.yaml"
    if trainer is EOLE:
        embeddings = {
            "word_vec_size": shape.width,
            "position_encoding_type": "SinusoidalInterleaved",
        }
        model.update(architecture="transformer", embeddings=embeddings)
        training.update(compute_dtype="bf16", use_amp=False, self_attn_backend="pytorch")
        training.update(param_init_method="xavier_uniform", model_path=str(folder / "eole"))
        write_mapping(path, {**general, "model": model, "training": training})
        return [str(ROOT / ".venv-eole/bin/eole"), "train", "-config", str(path)]
    model.update(encoder_type="transformer", decoder_type="transformer", position_encoding=True)
    model.update(word_vec_size=shape.width, param_init=0, param_init_glorot=True)
    write_mapping(
        path,
        {**general, **model, **training, **trainer.options, "save_model": str(folder / "model")},
    )
    if trainer.prelude:
        program = f"{trainer.prelude}; from onmt.bin.train import main; main()"
        return [sys.executable, "-c", program, "-config", str(path)]
    return [str(Path(sys.executable).with_name("onmt_train")), "-config", str(path)]
