"""AdMix for OpenNMT-py. This file is loaded at every interpreter start: it imports nothing."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from os import PathLike

    from onmt_admix.translate.documents import Documents


def load(model: "str | PathLike[str]", device: str = "auto", beam: int = 5) -> "Documents":
    """A model folder or a checkpoint, ready to `translate` a list of texts.

    `device` is "cpu", "cuda" or "auto". `beam` is for neural models.
    """
    from pathlib import Path

    from onmt_admix.translate.documents import Documents
    from onmt_admix.translate.opening import open_translator
    from onmt_admix.translate.translator import Search

    return Documents(open_translator(Path(model), Search(device, beam)))
