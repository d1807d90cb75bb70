"""Word alignment: eflomal in both directions, joined by grow-diag-final-and."""

import subprocess
from array import array
from pathlib import Path
from tempfile import TemporaryDirectory

import eflomal
import numpy as np

from onmt_admix.smt.ngrams import Text, rows
from onmt_admix.util.errors import UserError

Link = tuple[int, int]  # a source word's index, then a target word's

_NEIGHBOURS = [(-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1)]


def align(source: Text, target: Text) -> np.ndarray:
    """[links, 2]: positions in the two texts. eflomal samples, and takes no seed."""
    links = array("q")
    with TemporaryDirectory() as folder:
        paths = [f"{folder}/forward", f"{folder}/backward"]
        try:
            eflomal.Aligner().align(source.sentences(), target.sentences(), *paths)
        except subprocess.CalledProcessError as error:
            raise UserError(f"the aligner eflomal ended with status {error.returncode}.") from None
        with Path(paths[0]).open() as forward, Path(paths[1]).open() as backward:
            starts = rows(source.starts, target.starts)
            for (s_start, t_start), *lines in zip(starts, forward, backward, strict=True):
                for s, t in grow_diag_final_and(*map(_parse, lines)):
                    links.extend((s_start + s, t_start + t))
    return np.array(links).reshape(-1, 2)


def _parse(line: str) -> set[Link]:
    return {(int(s), int(t)) for s, t in (link.split("-") for link in line.split())}


def grow_diag_final_and(forward: set[Link], backward: set[Link]) -> set[Link]:
    """Start from the links of both directions, and add those of one (Koehn et al. 2005)."""
    links, spare = forward & backward, forward ^ backward
    sources, targets = {s for s, _ in links}, {t for _, t in links}

    def add(s: int, t: int) -> None:
        links.add((s, t))
        sources.add(s)
        targets.add(t)

    # Grow: a neighbour of a link, if one of its words has none. The loop also visits new links.
    pending = sorted(links)
    for near_s, near_t in pending:
        for step_s, step_t in _NEIGHBOURS:
            s, t = near_s + step_s, near_t + step_t
            if (s, t) in spare and (s not in sources or t not in targets):
                add(s, t)
                pending.append((s, t))
    # Final-and: any link, if neither of its words has one.
    for s, t in (*sorted(forward), *sorted(backward)):
        if s not in sources and t not in targets:
            add(s, t)
    return links
