"""A user's folder with a tiny corpus and config, and the real commands run in it."""

import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path

import psutil
import synthetic
import yaml

ADMIX = ["admix_replace", "admix_swap", "admix_drop"]
BIN = Path(sys.executable).parent
STOCK = {"ONMT_ADMIX": "off", "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"}

# Each command gets a process of its own, forked from one that has done the slow imports.
_SERVER = multiprocessing.get_context("forkserver")
_SERVER.set_forkserver_preload(["onmt.bin.train", "onmt.bin.translate", "torch._dynamo"])


@dataclass
class Result:
    status: int
    output: str

    def ok(self):
        assert self.status == 0, self.output
        return self

    def refused(self, *words):
        """The command failed with one message that holds `words`, and no traceback."""
        assert self.status != 0, self.output
        assert "Traceback" not in self.output, self.output
        message = self.output.strip().splitlines()[-1]
        assert message.startswith("error: "), self.output
        for word in words:
            assert word in message, message
        return self


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def assert_same_run(project, step, model="model", other="whole"):
    import torch

    assert torch.equal(*(project.weights(f"{name}_step_{step}.pt") for name in (model, other)))
    curves = [
        [(r["step"], r["ce"], r["divergence"]) for r in project.metrics(m)] for m in (model, other)
    ]
    assert curves[0] == curves[1]


def _call(folder, command, log):
    os.chdir(folder)
    with open(log, "w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    sys.argv = command
    [script] = entry_points(group="console_scripts", name=command[0])
    script.load()()


def run(folder, *command, stock=False):
    command = [str(word) for word in command]
    if stock:
        done = subprocess.run(
            [BIN / command[0], *command[1:]],
            cwd=folder,
            env={**os.environ, **STOCK},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        return Result(done.returncode, done.stdout)
    with tempfile.NamedTemporaryFile("r") as log:
        process = _SERVER.Process(target=_call, args=(folder, command, log.name))
        process.start()
        process.join(400)
        process.kill()
        return Result(process.exitcode, log.read())


def started(project, name, *arguments, **others):
    """As from a shell: with nothing imported beforehand, and the two streams apart."""
    command = [BIN / name, *map(str, arguments)]
    done = subprocess.run(command, cwd=project.folder, capture_output=True, text=True, **others)
    result = Result(done.returncode, done.stdout + done.stderr)
    result.stdout = done.stdout
    return result


class Project:
    def __init__(self, folder, pairs=120):
        self.folder = Path(folder)
        self.pairs = synthetic.pairs(pairs, seed=1)
        self.config = {
            "data": {
                "main": self.corpus("train", self.pairs),
                "valid": self.corpus("valid", synthetic.pairs(20, seed=2)),
            },
            "transforms": list(ADMIX),
            "save_data": "data",
            "src_vocab": "vocab",
            "share_vocab": True,
            "encoder_type": "transformer",
            "decoder_type": "transformer",
            "layers": 1,
            "hidden_size": 16,
            "word_vec_size": 16,
            "transformer_ff": 32,
            "heads": 2,
            "position_encoding": True,
            "share_embeddings": True,
            "share_decoder_embeddings": True,
            "param_init": 0,
            "param_init_glorot": True,
            "dropout": [0.1],
            "label_smoothing": 0.1,
            "optim": "adam",
            "learning_rate": 0.01,
            "batch_type": "tokens",
            "batch_size": 200,
            "normalization": "tokens",
            "bucket_size": 500,
            "train_steps": 4,
            "report_every": 2,
            "num_workers": 0,
            "seed": 1,
        }
        words = Counter(word for pair in self.pairs for side in pair for word in side.split())
        self.write("vocab", "".join(f"{word}\t{n}\n" for word, n in words.most_common()))

    def __truediv__(self, name):
        return self.folder / name

    def write(self, name, content):
        (self / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def lines(self, name):
        return (self / name).read_bytes().decode().split("\n")[:-1]

    def corpus(self, name, pairs, **others):
        synthetic.write(self / name, pairs)
        return {"path_src": f"{name}.src", "path_tgt": f"{name}.tgt", "weight": 1, **others}

    def use_subwords(self, transform):
        import pyonmttok

        if transform == "sentencepiece":
            learner = pyonmttok.SentencePieceLearner(vocab_size=70)
        else:
            learner = pyonmttok.BPELearner(tokenizer=pyonmttok.Tokenizer("space"), symbols=150)
        for side in ("src", "tgt"):
            learner.ingest_file(str(self / f"train.{side}"))
            self.config[f"{side}_subword_model"] = str(self / "subwords")
            if transform == "onmt_tokenize":
                self.config[f"{side}_subword_type"] = "bpe"
                self.config[f"{side}_onmttok_kwargs"] = {"mode": "space", "joiner_annotate": True}
        learner.learn(str(self / "subwords"))
        self.config["transforms"] = [transform, "filtertoolong", *ADMIX]
        self.build_vocab().ok()

    def use_tags(self):
        """Returns the options that give them to onmt_translate."""
        for corpus in self.config["data"].values():
            corpus.update(src_prefix="<from>", tgt_prefix="<to>")
        self.config["transforms"] = ["prefix", *ADMIX]
        return [
            "-transforms",
            "prefix",
            "-src_prefix",
            "<from>",
            "-tgt_prefix",
            "<to>",
            "-tgt_file_prefix",
        ]

    def save_config(self, **changes):
        config = {key: v for key, v in {**self.config, **changes}.items() if v is not None}
        self.write("config.yaml", yaml.safe_dump(config, sort_keys=False, allow_unicode=True))
        return ["-config", "config.yaml"]

    def run(self, *command, stock=False):
        return run(self.folder, *command, stock=stock)

    def build_vocab(self, **changes):
        return self.run("onmt_build_vocab", *self.save_config(**changes), "-overwrite")

    def try_train(self, *arguments, stock=False, **changes):
        return self.run("onmt_train", *self.save_config(**changes), *arguments, stock=stock)

    def train(self, *arguments, **changes):
        return self.try_train(*arguments, **changes).ok()

    def start_training(self, **changes):
        """A process in a group of its own, as a shell would start it."""
        with open(self / "train.log", "w") as log:
            command = [BIN / "onmt_train", *self.save_config(**changes)]
            return subprocess.Popen(
                command, cwd=self.folder, stdout=log, stderr=log, start_new_session=True
            )

    def setup(self, **changes):
        """The checked run, in this process. The working directory must be the project's."""
        from onmt_admix.host.config.parsing import parse_training
        from onmt_admix.host.config.run_setup import check_run

        return check_run(parse_training(self.save_config(**changes)))

    def metrics(self, model="model", key="ce"):
        records = map(json.loads, self.lines(f"{model}.metrics.jsonl"))
        return [record for record in records if key in record]

    def checkpoint(self, name):
        from onmt_admix.host.portability import load

        return load(self / name)

    def weights(self, name):
        import torch

        checkpoint = self.checkpoint(name)
        tensors = {**checkpoint["model"], **checkpoint["generator"]}
        return torch.cat([tensors[key].flatten() for key in sorted(tensors) if "pe.pe" not in key])
