"""The paper's Table 4: synthetic pairs from target-side text and a reverse model."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ctranslate2
import torch
from tqdm import tqdm

from onmt_admix.data.prepared.configs import MAX_SUBWORDS
from onmt_admix.data.prepared.manifest import NAME, Manifest
from onmt_admix.host.config.corpus_checks import check_corpora
from onmt_admix.host.model.conversion import Subwords, convert_to_ctranslate2
from onmt_admix.host.text.reading import surely_longer
from onmt_admix.util.errors import UserError
from onmt_admix.util.files import digest, write_lines
from onmt_admix.util.lines import read_lines
from onmt_admix.util.yaml_files import read_mapping, write_mapping

# Lines between two writes. A resumed run redoes a torn block, so that its batches are the same.
_BLOCK = 2000


@dataclass
class Backtranslation:
    model: Path
    text: Path
    config: Path
    out: Path
    beam: int

    def run(self) -> tuple[int, Counter[str]]:
        """Returns the number of synthetic pairs, and of lines left out by reason."""
        config = read_mapping(self.config)
        if "data" not in config:
            raise UserError(f"{self.config} is not a training config: it has no data.")
        check_corpora(corpora := config["data"])
        subwords = Subwords(self.model)
        if subwords.sources & {corpus["path_src"] for corpus in corpora.values()}:
            raise UserError(
                f"{self.model} translates in the same direction as {self.config}. "
                "Back-translation needs a model from the target language to the source."
            )
        source, target = self.out / "synthetic.src", self.out / "synthetic.tgt"
        held_out = _held_out(corpora)
        self._claim_folder(held_out)
        dropped: Counter[str] = Counter()
        write_lines(target, self._usable(held_out, dropped))
        pairs = sum(1 for _ in read_lines(target))
        if not pairs:
            raise UserError(f"{self.text} has no line that can be used.")
        if not source.exists():
            self._translate(subwords, target, source, pairs)
        write_mapping(self.out / "train.yaml", self._train_on_both(config, source, target, pairs))
        return pairs, dropped

    def _claim_folder(self, held_out: set[str]) -> None:
        """Only the job that started a folder may go on in it."""
        path = self.out / "job.json"
        job = {"model": digest(self.model), "text": digest(self.text), "beam": self.beam}
        text = json.dumps({"format": 1, **job, "held_out": len(held_out)})
        if not self.out.exists() or not any(self.out.iterdir()):
            for _ in read_lines(self.text):  # bad text must not leave a claimed folder
                pass
            write_lines(path, [text])
        elif not path.exists() or path.read_text().strip() != text:
            raise UserError(f"{self.out} holds other files or another job. Choose a new folder.")

    def _usable(self, held_out: set[str], dropped: Counter[str]) -> Iterator[str]:
        for line in read_lines(self.text):
            if not line:
                dropped["blank"] += 1
            elif surely_longer(line, MAX_SUBWORDS):
                dropped[f"over {MAX_SUBWORDS} words"] += 1
            elif line in held_out:
                dropped["in the validation or test set"] += 1
            else:
                yield line

    def _translate(self, subwords: Subwords, text: Path, output: Path, total: int) -> None:
        with TemporaryDirectory() as folder:
            convert_to_ctranslate2(self.model, Path(folder))
            # On a CPU, one batch per core is faster than all cores on each batch.
            threads = {"inter_threads": torch.get_num_threads(), "intra_threads": 1}
            gpu = torch.cuda.is_available()
            translator = ctranslate2.Translator(
                folder, "cuda" if gpu else "cpu", **({} if gpu else threads)
            )
        partial = output.with_suffix(".unfinished")
        done = _keep_whole_blocks(partial)
        lines = islice(read_lines(text), done, None)
        with partial.open("ab") as file, tqdm(total=total, initial=done, unit=" lines") as progress:
            while block := [subwords.split(line) for line in islice(lines, _BLOCK)]:
                results = translator.translate_batch(
                    block,
                    max_batch_size=4096 if gpu else 512,
                    batch_type="tokens",
                    beam_size=self.beam,
                    max_decoding_length=MAX_SUBWORDS,
                    disable_unk=True,
                )
                file.write("".join(subwords.join(r.hypotheses[0]) + "\n" for r in results).encode())
                file.flush()
                progress.update(len(block))
        partial.replace(output)

    def _train_on_both(
        self, config: dict[str, Any], source: Path, target: Path, pairs: int
    ) -> dict[str, Any]:
        """Weighted as if the synthetic pairs were added to the real ones."""
        real = {name: corpus for name, corpus in config["data"].items() if name != "valid"}
        lines = sum(1 for corpus in real.values() for _ in read_lines(corpus["path_src"]))
        weights = sum(corpus.get("weight", 1) for corpus in real.values())
        share = Fraction(weights * pairs, lines).limit_denominator(100) or Fraction(1, 100)
        synthetic = {
            **next(iter(real.values())),
            "path_src": str(source.resolve()),
            "path_tgt": str(target.resolve()),
            "weight": share.numerator,
        }
        for corpus in real.values():
            corpus["weight"] = corpus.get("weight", 1) * share.denominator
        name = "synthetic" if "synthetic" not in real else f"synthetic_{len(real)}"
        run = {
            "data": {**config["data"], name: synthetic},
            "save_model": str(self.out.resolve() / "run/model"),
        }
        return {**config, **run}


def _held_out(corpora: dict[str, Any]) -> set[str]:
    """The validation targets, and all references of a prepared corpus that they belong to."""
    if "valid" not in corpora:
        return set()
    paths = [Path(corpora["valid"]["path_tgt"])]
    if (paths[0].parent / NAME).exists():
        splits = Manifest.read(paths[0].parent).splits.items()
        paths += [
            paths[0].parent / r
            for name, split in splits
            if name != "train"
            for r in split.references
        ]
    return {line for path in paths for line in read_lines(path)}


def _keep_whole_blocks(path: Path) -> int:
    """Cut the file back to its last whole block, and return the number of lines left."""
    lines = kept = size = 0
    with path.open("ab+") as file:
        file.seek(0)
        for number, line in enumerate(file, 1):
            size += len(line)
            if number % _BLOCK == 0 and line.endswith(b"\n"):
                lines, kept = number, size
        file.truncate(kept)
    return lines
