"""Preparing a user's own corpus. Raw text stays raw: the host tokenises it, reversibly."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from onmt_admix.data import subwords
from onmt_admix.data.own import Inputs, write_sets
from onmt_admix.data.prepared.builder import Builder, Prepared, building
from onmt_admix.data.prepared.configs import has_gpu
from onmt_admix.data.prepared.manifest import DICTIONARY, MONOLINGUAL
from onmt_admix.methods.new_pairs import Teach
from onmt_admix.pipeline import sizing
from onmt_admix.util.processes import cores


@dataclass(frozen=True)
class OwnCorpus:
    inputs: Inputs
    tokenized: bool = False
    merges: Path | None = None
    parent: Path | None = None
    steps: int | None = None


def prepare_own(corpus: OwnCorpus, out: Path, least_valid: int = 0) -> Prepared:
    langs = corpus.inputs.layout.require_langs(out)
    codes = corpus.merges and subwords.read_merges(corpus.merges)
    with building(
        out, langs, subwords.PRETOKENIZED if corpus.tokenized else subwords.RAW
    ) as builder:
        if corpus.parent:
            from onmt_admix.host.model.parent import Parent  # loads the host

            parent = Parent(corpus.parent)
        write_sets(corpus.inputs, builder, least_valid)
        sizes = {
            name: split.pairs for name, split in builder.splits.items() if name.startswith("train")
        }
        pairs, gpu = sum(sizes.values()), has_gpu()
        merges = sizing.choose_merges(pairs, gpu)
        more = [subwords.letter_forms(tokens) for tokens in builder.tokens]
        if corpus.parent:
            shared, models = parent.shared, parent.grown_merges(builder.tokens, merges // 4)
            more = [[*old, *new] for old, new in zip(parent.tokens, more, strict=True)]
        else:
            shared = _same_alphabet(*builder.tokens)
            models = [codes] * 2 if codes else builder.learn_merges(shared, merges, sampled=True)
        tokens = max(builder.write_subwords(shared, models, more)) + pairs
        training, changes = sizing.choose(
            pairs, tokens, gpu, cores(), corpus.steps, bool(corpus.parent)
        )
        if corpus.parent:
            parent.save(builder.stage / "parent.pt")
            changes.update(parent.options(), admix_parent=(builder.folder / "parent.pt").as_posix())
        # These models learn to copy, and so copy <unk> too.
        training = replace(training, replace_unk=True)
        return builder.finish(
            "own", training, {**changes, **_sources(builder, sizes, changes)}, gpu
        )


def _sources(builder: Builder, sizes: dict[str, int], method: dict[str, Any]) -> dict[str, Any]:
    """The config's corpora, where there is more than one set to train on."""

    def corpus(name: str) -> dict[str, str]:
        split = builder.splits[name]
        paths = (builder.folder / file for file in (split.source, split.references[0]))
        return dict(zip(("path_src", "path_tgt"), (path.as_posix() for path in paths), strict=True))

    options: dict[str, Any] = {}
    entries = builder.splits[DICTIONARY].pairs if DICTIONARY in builder.splits else 0
    if len(weights := sizing.choose_weights(sizes, entries)) > 1:
        options["data"] = {name: {**corpus(name), "weight": x} for name, x in weights.items()}
        options["data"]["valid"] = corpus("valid")
    if MONOLINGUAL in builder.splits and Teach.prefix in method["transforms"]:
        [text] = builder.splits[MONOLINGUAL].references
        options["admix_teach_monolingual"] = (builder.folder / text).as_posix()
    return options


def _same_alphabet(src: Counter[str], tgt: Counter[str]) -> bool:
    """Whether the sides share most of their letters, so that one vocabulary serves both."""
    shares = []
    for tokens in (src, tgt):
        letters: Counter[str] = Counter()
        for token, count in tokens.most_common(5000):
            for letter in filter(str.isalpha, token):
                letters[letter] += count
        total = letters.total()
        shares.append({letter: count / total for letter, count in letters.items()})
    return sum(min(share, shares[1].get(letter, 0)) for letter, share in shares[0].items()) > 0.4
