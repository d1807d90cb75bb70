"""How a corpus is scored: its options, and BLEU with a tokeniser that fits its script."""

from collections.abc import Sequence
from dataclasses import dataclass

from sacrebleu.metrics import BLEU

from onmt_admix.data.scripts import is_unsegmented, unspaced_script
from onmt_admix.util.errors import UserError

# Japanese goes by characters: ja-mecab is an extra install, and a score must not depend on that.
_TOKENIZERS = {None: "13a", "chinese": "zh", "japanese": "char", "marked": "intl", "other": "char"}


@dataclass(frozen=True)
class Scoring:
    tokenized: bool = False  # multi-bleu.perl's BLEU: no tokeniser and no smoothing
    lowercase: bool = False
    bleu_tokenizer: str | None = None  # sacreBLEU's name; None follows the references' script


def bleu_metric(reference: Sequence[str], scoring: Scoring) -> BLEU:
    script = unspaced_script(reference[:2000])
    if scoring.tokenized and is_unsegmented(reference):
        raise UserError(
            "--tokenized: the reference has no spaces between its words, so BLEU would "
            "compare whole phrases. Leave --tokenized out, or segment the text."
        )
    tokenizer = "none" if scoring.tokenized else scoring.bleu_tokenizer or _TOKENIZERS[script]
    smoothing = "none" if scoring.tokenized else "exp"
    try:
        return BLEU(scoring.lowercase, force=True, tokenize=tokenizer, smooth_method=smoothing)
    except RuntimeError as error:  # says which extra package the tokeniser needs
        raise UserError(" ".join(str(error).split())) from None
