"""Word alignment: Thot's eflomal model in both directions, joined by grow-diag-final-and."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from thot.alignment import EflomalAlignmentModel
from thot.common import WordAlignmentMatrix

from onmt_admix.data.subwords import learn_merges, token_splitter

Sentences = Sequence[Sequence[str]]


def align(
    sources: Sentences, targets: Sentences, seed: int, stem: int | None = None
) -> list[np.ndarray]:
    """For each pair, links [n, 2]: a source word's index, then a target word's.

    Words count as equal if their first `stem` letters are, in any case. On little text, that
    lets the forms of a word share their evidence. No side may be empty, and only its first
    1,000 words are linked.
    """
    src, tgt = (_numbered(side, stem) for side in (sources, targets))
    links = []
    for forward, backward in zip(_one_way(src, tgt, seed), _one_way(tgt, src, seed), strict=True):
        backward.transpose()
        forward.grow_diag_final_and(backward)
        linked = forward.to_numpy()
        # A word's whole translation, as in a dictionary, needs no evidence.
        links.append(np.argwhere(linked | (min(linked.shape) == 1 or not linked.any())))
    return links


def align_by_subwords(
    sources: Sentences, targets: Sentences, seed: int, merges: int
) -> list[np.ndarray]:
    """A source word gets the links of its pieces, whichever end of it holds the stem."""
    counts = Counter(word for source in sources for word in source)
    split = token_splitter(learn_merges(counts, merges, sampled=True))
    pieces = {word: split(word) or [word] for word in counts}
    cut = [[piece for word in source for piece in pieces[word]] for source in sources]
    found = align(cut, targets, seed)
    for source, links in zip(sources, found, strict=True):
        owners = np.arange(len(source)).repeat([len(pieces[word]) for word in source])
        links[:, 0] = owners[links[:, 0]]
    return [np.unique(links, axis=0) for links in found]


def _numbered(sentences: Sentences, stem: int | None) -> Sentences:
    """Thot reserves some spellings, such as NULL."""
    numbers: dict[str, str] = {}
    return [
        [numbers.setdefault(word.lower()[:stem], str(len(numbers))) for word in sentence[:1000]]
        for sentence in sentences
    ]


def _one_way(sources: Sentences, targets: Sentences, seed: int) -> list[WordAlignmentMatrix]:
    model = EflomalAlignmentModel()
    model.seed, model.deterministic, model.num_samplers = seed, True, 1
    model.emit_training_alignments = True
    # With few words and the usual prior, the sampler can stick to a wrong word order.
    model.alpha_lex = max(0.001, 1 / len({word for target in targets for word in target}))
    for source, target in zip(sources, targets, strict=True):
        model.add_sentence_pair(source, target)
    model.start_training()
    for _ in range(model.scheduled_iterations):
        model.train()
    model.end_training()
    return [model.get_training_alignment(n)[1] for n in range(len(sources))]
