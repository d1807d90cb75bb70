"""From line numbers to token ids, through the host's transforms."""

import gc
import random
from argparse import Namespace
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, repeat
from typing import Any

import numpy as np
from onmt.constants import DefaultTokens
from onmt.inputters.text_corpus import get_corpora
from onmt.transforms import TransformPipe, get_specials, get_transforms_cls, make_transforms

from onmt_admix.core.batching import Sentences, Vocabulary
from onmt_admix.data.line_index import line_index, parallel_length
from onmt_admix.data.text_model import TOKENISERS
from onmt_admix.host.text.reading import Example
from onmt_admix.host.text.tokenisers import sample_repeatably, samples, without_sampling
from onmt_admix.methods import TRANSFORMS

# The transforms that treat each pair by itself, and draw nothing unless subwords are sampled.
STEADY = {*TOKENISERS, "filtertoolong", "prefix", "suffix", "inferfeats"}


@dataclass
class Encoded:
    src: Sentences
    tgt: Sentences
    lines: np.ndarray  # where each pair came from
    skipped: Counter[str]


class Encoder:
    """One training corpus. Loader workers each get a copy."""

    def __init__(self, name: str, opt: Namespace, vocabs: dict[str, Any]):
        self.name, self.weight = name, int(opt.data[name]["weight"])
        self._corpus, self._vocabs = get_corpora(opt)[name], vocabs
        self._files = line_index(self._corpus.src), line_index(self._corpus.tgt)
        self.size = parallel_length(*self._files)
        self._opt, self._names = opt, opt.data[name]["transforms"]
        self._margins = self._count_tags(self._names, opt)

    @property
    def repeats(self) -> bool:
        """Whether a line gives the same ids in every pass, whichever lines come with it."""
        names = set(self._names) - set(TRANSFORMS)
        return names <= STEADY and not (names & set(TOKENISERS) and samples(self._opt))

    @cached_property
    def _pipe(self) -> TransformPipe:
        """Built in the process that uses it."""
        return _pipe(self._names, self._opt, self._vocabs)

    @cached_property
    def _ids(self) -> list["_Ids"]:
        """Of the target, the source, and each of its features."""
        vocabs = self._vocabs
        return list(map(_Ids, (vocabs["tgt"], vocabs["src"], *vocabs.get("src_feats", ()))))

    def __call__(self, lines: np.ndarray, seed: int) -> Encoded:
        """The same lines and seed give the same ids, whichever process is asked."""
        # The collector would take a third of the time, on lists that are gone at the end.
        gc.disable()
        try:
            # The tokenisers read their seed once per thread, so each call gets a new one.
            with ThreadPoolExecutor(1) as thread:
                return thread.submit(self._encode, lines, seed).result()
        finally:
            gc.enable()

    def _encode(self, lines: np.ndarray, seed: int) -> Encoded:
        random.seed(seed)
        for transform in self._pipe.transforms:
            transform._set_seed(seed)
        skipped: Counter[str] = Counter()
        texts = zip(lines.tolist(), *(file.read(lines) for file in self._files), strict=True)
        read = [(text[0], ex) for text in texts if (ex := self._corpus.example(*text, skipped))]
        examples = self._transform(self._pipe, [example for _, example in read])
        if len(examples) < len(read):
            skipped["filtered or merged by a transform"] = len(read) - len(examples)
        kept = []
        for example in examples:
            lengths = len(example["src"]), len(example["tgt"])
            if not min(lengths):
                skipped["with a blank side"] += 1
            elif max(lengths) > self._corpus.limit:
                skipped[self._corpus.too_long] += 1
            else:
                kept.append(example)

        (tgt_ids, src_ids, *feature_ids), start = self._ids, self._vocabs["decoder_start_token"]
        src = [src_ids([ex["src"] for ex in kept])]
        src += (ids([ex["src_feats"][i] for ex in kept]) for i, ids in enumerate(feature_ids))
        targets = [[start, *ex["tgt"], DefaultTokens.EOS] for ex in kept]
        return Encoded(
            _sentences(src, [len(ex["src"]) for ex in kept], self._margins[0]),
            _sentences([tgt_ids(targets)], list(map(len, targets)), self._margins[1] + 1),
            np.array([read[ex["cid_line_number"]][0] for ex in kept], np.int64),
            skipped,
        )

    def _transform(self, pipe: TransformPipe, examples: list[Example]) -> list[Example]:
        """Split into words and transform, as the host's corpus iterator does."""
        for number, example in enumerate(examples):
            src, tgt = example["src"].split(" "), example["tgt"].split(" ")
            example.update(src=src, tgt=tgt, src_original=src[:], tgt_original=tgt[:])
            if "src_feats" in example:
                example["src_feats"] = [feature.split(" ") for feature in example["src_feats"]]
            example.update(cid=self.name, cid_line_number=number)
        batch = [(example, pipe, self.name) for example in examples]
        return [item[0] for item in pipe.batch_apply(batch, is_train=True, corpus_name=self.name)]

    def _count_tags(self, names: list[str], opt: Namespace) -> np.ndarray:
        """[side, start or end]: how many tokens `prefix` and `suffix` add, once tokenised."""

        def lengths(*extra: str) -> np.ndarray:
            used = [name for name in names if name in (*TOKENISERS, *extra)]
            probe = {"src": "a", "tgt": "a"}
            [example] = self._transform(_pipe(used, without_sampling(opt), self._vocabs), [probe])
            return np.array([len(example["src"]), len(example["tgt"])])

        none = np.zeros(2, int)
        added = [lengths(tag) - lengths() if tag in names else none for tag in ("prefix", "suffix")]
        return np.stack(added, axis=1)


def _pipe(names: list[str], opt: Namespace, vocabs: dict[str, Any]) -> TransformPipe:
    transforms = make_transforms(opt, get_transforms_cls(names), vocabs)
    if "sentencepiece" in transforms:
        sample_repeatably(transforms["sentencepiece"])
    return TransformPipe.build_from([transforms[name] for name in names])


class _Ids:
    """A vocabulary as a dict, which is three times as fast to ask."""

    def __init__(self, vocabulary: Any):
        self._known, self._unknown = vocabulary.tokens_to_ids, vocabulary.default_id

    def __call__(self, sentences: list[list[str]]) -> np.ndarray:
        tokens = chain.from_iterable(sentences)
        return np.fromiter(map(self._known.get, tokens, repeat(self._unknown)), np.int32)


def _sentences(fields: list[np.ndarray], lengths: list[int], margins: np.ndarray) -> Sentences:
    tiled = np.tile(margins.astype(np.int16), (len(lengths), 1))
    return Sentences(np.stack(fields, axis=1), np.array(lengths, np.int64), tiled)


def describe_vocabulary(side: str, opt: Namespace, vocabs: dict[str, Any]) -> Vocabulary:
    tokens = vocabs[side].ids_to_tokens
    control = {DefaultTokens.PAD, DefaultTokens.BOS, DefaultTokens.EOS, *opt.default_specials}
    control -= {DefaultTokens.UNK}
    protected = np.array([token in control or "｟" in token for token in tokens])
    specials = get_specials(opt, get_transforms_cls(opt._all_transform))
    no_words = {DefaultTokens.UNK, "", opt.decoder_start_token, *specials["src"], *specials["tgt"]}
    real = [t not in no_words and not t.startswith(DefaultTokens.VOCAB_PAD) for t in tokens]
    fields = [vocabs[side], *(vocabs.get("src_feats", ()) if side == "src" else ())]
    padding = np.array([field[DefaultTokens.PAD] for field in fields])
    return Vocabulary(padding, protected, np.flatnonzero(~protected & real))
