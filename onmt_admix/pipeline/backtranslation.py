"""The paper's Table 4: synthetic pairs from target-side text and a reverse model."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import batched, islice
from pathlib import Path
from typing import Any

from tqdm import tqdm

from onmt_admix.data.cleaning import essence
from onmt_admix.data.prepared.configs import MAX_SUBWORDS
from onmt_admix.data.prepared.manifest import NAME, Manifest
from onmt_admix.data.prepared.reading import read_config
from onmt_admix.data.readers.aligned import read_text
from onmt_admix.host.config.corpus_checks import check_corpora
from onmt_admix.host.model.conversion import SavedModel
from onmt_admix.host.text.reading import surely_longer
from onmt_admix.pipeline.sizing import for_more_pairs
from onmt_admix.smt import settings
from onmt_admix.translate import folder
from onmt_admix.translate.opening import open_translator
from onmt_admix.translate.translator import Search, Translator, best
from onmt_admix.util.errors import UserError
from onmt_admix.util.files import digest, locked, write_lines
from onmt_admix.util.lines import read_lines
from onmt_admix.util.yaml_files import write_mapping

# Lines between two writes. A resumed run redoes a torn block, so that its batches are the same.
_BLOCK, _LOCK = 2000, ".lock"


@dataclass
class Backtranslation:
    model: Path
    text: Path
    config: Path
    out: Path
    beam: int

    def run(self) -> tuple[int, Counter[str]]:
        """Returns the number of synthetic pairs, and of lines left out by reason."""
        config = read_config(self.config)
        if "data" not in config:
            raise UserError(f"{self.config} is not a training config: it has no data.")
        check_corpora(corpora := config["data"])
        translator = open_translator(self.model, Search(beam=self.beam), raw_input=False)
        if self._same_direction(translator, corpora):
            raise UserError(
                f"{self.model} translates in the same direction as {self.config}. "
                "Back-translation needs a model from the target language to the source."
            )
        for _ in read_text(self.text):  # bad text must not leave a claimed folder
            pass
        if (names := {path.name for path in self.out.glob("*")}) and not names & {
            _LOCK,
            "job.json",
        }:
            raise self._taken()
        with locked(self.out / _LOCK, f"another backtranslate is writing to {self.out}."):
            return self._write(config, translator)

    def _same_direction(self, translator: Translator, corpora: dict[str, Any]) -> bool:
        sources = [corpus["path_src"] for corpus in corpora.values()]
        if (manifest := Manifest.beside(sources[0])) and translator.langs:
            return list(translator.langs) == manifest.direction_of(sources[0])
        # The files that it learnt to translate from, where their names are unambiguous.
        trained = SavedModel(self.model).opt.data.values() if self.model.is_file() else ()
        return any(Path(c["path_src"]).is_absolute() and c["path_src"] in sources for c in trained)

    def _write(self, config: dict[str, Any], translator: Translator) -> tuple[int, Counter[str]]:
        source, target = self.out / "synthetic.src", self.out / "synthetic.tgt"
        held_out = _held_out(config["data"])
        self._claim_folder(held_out)
        dropped: Counter[str] = Counter()
        if not target.exists():
            write_lines(target, self._usable(held_out, Counter()))
        for _ in self._usable(held_out, dropped):
            pass
        pairs = sum(1 for _ in read_lines(target))
        if not pairs:
            raise UserError(f"{self.text} has no line that can be used.")
        if not source.exists():
            self._translate(translator, target, source, pairs)
        write_mapping(self.out / "train.yaml", self._train_on_both(config, source, target, pairs))
        return pairs, dropped

    def _claim_folder(self, held_out: set[str]) -> None:
        """Only the job that started a folder may go on in it."""
        path = self.out / "job.json"
        job = {
            "model": digest(_identifying(self.model)),
            "text": digest(self.text),
            "beam": self.beam,
        }
        text = json.dumps({"format": 1, **job, "held_out": len(held_out)})
        if all(file.name == _LOCK for file in self.out.iterdir()):
            write_lines(path, [text])
        elif not path.exists() or path.read_text().strip() != text:
            raise self._taken()

    def _taken(self) -> UserError:
        return UserError(f"{self.out} holds other files or another job. Choose a new folder.")

    def _usable(self, held_out: set[str], dropped: Counter[str]) -> Iterator[str]:
        secret = set(map(essence, held_out))
        for line in read_text(self.text):
            if not line:
                dropped["blank"] += 1
            elif surely_longer(line, MAX_SUBWORDS):
                dropped[f"over {MAX_SUBWORDS} words"] += 1
            elif essence(line) in secret:
                dropped["in the validation or test set"] += 1
            else:
                yield line

    def _translate(self, translator: Translator, text: Path, output: Path, total: int) -> None:
        partial = output.with_suffix(".unfinished")
        done = _keep_whole_blocks(partial)
        lines = islice(read_lines(text), done, None)
        with partial.open("ab") as file, tqdm(total=total, initial=done, unit=" lines") as progress:
            for block in batched(lines, _BLOCK):
                file.write("".join(f"{line}\n" for line in best(translator, block)).encode())
                file.flush()
                progress.update(len(block))
        partial.replace(output)

    def _train_on_both(
        self, config: dict[str, Any], source: Path, target: Path, pairs: int
    ) -> dict[str, Any]:
        """Weighted as if the synthetic pairs were added to the real ones."""
        real = {
            name: corpus
            for name, corpus in config["data"].items()
            if name != "valid" and corpus.get("weight") != 0
        }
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
        name = "synthetic" if "synthetic" not in config["data"] else f"synthetic_{len(real)}"
        run = {
            "data": {**config["data"], name: synthetic},
            "save_model": str(self.out.resolve() / "run/model"),
        }
        targets = [target, *(corpus["path_tgt"] for corpus in real.values())]
        words = sum(len(line.split()) for path in targets for line in read_lines(path))
        return for_more_pairs({**config, **run}, lines, lines + pairs, words)


def _identifying(model: Path) -> Path:
    """A checkpoint itself, or the file of a folder that names all the others."""
    return next(
        (path for path in (model / folder.NAME, model / settings.NAME) if path.is_file()), model
    )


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
