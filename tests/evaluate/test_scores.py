import json
import math
import random

import pytest
from sacrebleu.metrics import CHRF
from sacrebleu.significance import PairedTest

from onmt_admix.cli import main
from onmt_admix.evaluate import scores
from onmt_admix.evaluate.scores import Scoring, compare, doubts, score
from onmt_admix.util.errors import UserError

TOKENIZED = Scoring(tokenized=True)


def test_tokenized_bleu_worked_by_hand():
    # 5/6, 3/5, 2/4 and 1/3 n-grams match; the reference is one word longer.
    result = score(["a b c d x f,"], [["a b c d e f, g"]], TOKENIZED).bleu
    assert result.value == pytest.approx(100 * math.exp(1 - 7 / 6) * (5 * 3 * 2 / 360) ** 0.25)
    assert "tok:none|smooth:none" in result.signature


def test_tokenized_bleu_is_not_smoothed():
    assert score(["a b c x"], [["a b c d"]], TOKENIZED).bleu.value == 0
    assert score(["a b c x"], [["a b c d"]], Scoring()).bleu.value > 0


def test_references_pool_their_ngrams_and_the_closest_length_counts():
    result = score(["a b c d e"], [["a b c d x x x x x"], ["x b c d e"]], TOKENIZED).bleu
    assert result.value == pytest.approx(100)
    assert "nrefs:2" in result.signature


def test_lowercase_applies_to_both_metrics():
    result = score(["DER BÄR IST DA"], [["der bär ist da"]], Scoring(lowercase=True))
    assert (result.bleu.value, result.chrf.value) == pytest.approx((100, 100))


@pytest.mark.parametrize(
    "system, reference, tokenizer",
    [
        ("我今天想去北京看老师。", "我今天想去北京看朋友。", "zh"),
        ("私は明日ともだちと東京へいきたい。", "私は明日ともだちと東京へいきます。", "char"),
        ("วันนี้ฉันอยากไปกรุงเทพมาก", "วันนี้ฉันอยากไปกรุงเทพจัง", "char"),
    ],
)
def test_scripts_without_spaces(system, reference, tokenizer):
    result = score([system], [[reference]], Scoring()).bleu
    assert 50 < result.value < 100
    assert f"tok:{tokenizer}" in result.signature
    with pytest.raises(UserError, match="no spaces"):
        score([system], [[reference]], TOKENIZED)


def test_ethiopic_words_are_parted_by_their_own_sign():
    result = score(["ሰው፡ሁሉ፡በነጻነት፡ተወልዶ፡እኩል፡ነው።"], [["ሰው፡ሁሉ፡በነጻነት፡ተወልዶ፡ክብር፡ነው።"]], Scoring()).bleu
    assert 50 < result.value < 100 and "tok:intl" in result.signature


def test_accents_score_alike_however_they_are_encoded():
    result = score(["der Ba\u0308r ist da"], [["der Bär ist da"]], Scoring())
    assert (result.bleu.value, result.chrf.value) == pytest.approx((100, 100))


def test_scores_and_p_values_are_sacrebleus():
    rng = random.Random(0)
    reference = [" ".join(str(rng.randrange(99)) for _ in range(8)) for _ in range(600)]
    systems = [
        [" ".join(w if rng.random() < 0.7 else "x" for w in x.split()) for x in reference]
        for _ in "ab"
    ]
    named, metric = list(zip("ab", systems, strict=True)), CHRF(word_order=2)
    [theirs] = list(PairedTest(named, {"": metric}, [reference], "bs", 1000)()[1].values())[1:]
    ours = compare(systems, [reference], Scoring())[1].chrf_plus
    assert ours.value == pytest.approx(theirs[1].score) and "nw:2" in ours.signature
    assert (ours.p_value, ours.margin) == pytest.approx((theirs[1].p_value, theirs[1].ci), abs=0.03)


def test_segmented_chinese_may_be_scored_as_tokenized():
    line = "我 今天 想 去 北京 。"
    assert score([line], [[line]], TOKENIZED).bleu.value == pytest.approx(100)


def test_p_values():
    rng = random.Random(0)
    reference = [" ".join(str(rng.randrange(99)) for _ in range(12)) for _ in range(100)]

    def system(errors):
        return [" ".join("x" if rng.random() < errors else w for w in x.split()) for x in reference]

    baseline = system(0.3)
    results = compare([baseline, system(0.1), system(0.3), baseline], [reference], TOKENIZED)
    first, better, alike, same = (result.bleu.p_value for result in results)
    assert (first, better, same) == (None, 1 / 1001, 1.0)
    assert 0.05 < alike < 1
    assert results[0].bleu.value == score(baseline, [reference], TOKENIZED).bleu.value
    assert results[1].chrf.p_value == 1 / 1001
    assert "bs:1000" in results[1].bleu.signature


@pytest.mark.parametrize(
    "system, reference, scoring, doubt",
    [
        ("A be@@ ar.", "A bear.", Scoring(), "subword marks"),
        ("A bear .", "A bear.", Scoring(), "looks tokenised"),
        ("A bear.", "A bear.", TOKENIZED, "does not look tokenised"),
        ("a bear.", "A bear.", Scoring(), "--lowercase"),
    ],
)
def test_doubts(system, reference, scoring, doubt):
    (found,) = doubts([system], [[reference]], scoring)
    assert doubt in found
    assert not doubts([reference], [[reference]], Scoring())


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run_score(arguments, **files):
        for name, text in files.items():
            (tmp_path / name).write_bytes(text.encode())
        main(["score", *arguments.split()])
        return capsys.readouterr().out

    return run_score


def test_json_for_one_system_and_for_several(run):
    ref = "a b c d\ne f g h\n"
    one = json.loads(run("h --ref r --json", h="\ufeffa b\u2028c d\r\ne f g h\r\n\r\n", r=ref))
    assert one["bleu"] == pytest.approx(100)
    several = json.loads(run("h g --ref r --json", g="\ne f g h"))
    assert several[1]["bleu"] == pytest.approx(100 / math.e)
    assert ["bleu_p_value" in system for system in several] == [False, True]


def test_a_reference_may_be_a_table(run):
    files = {"h": "a b c d\n", "r.csv": "en,de\na b c d,x\n"}
    assert json.loads(run("h --ref r.csv --langs de en --json", **files))["chrf++"] == 100


def test_the_table_has_scores_and_signatures(run):
    output = run("h --ref h", h="a b c d\n")
    assert output.startswith("h  BLEU 100.00  chrF 100.00  chrF++ 100.00\nBLEU: nrefs:1|case:mixed")


@pytest.mark.parametrize(
    "files, message",
    [
        ({"h": "a\n", "r": "a\nb\n"}, "h has 1, r has 2"),
        ({"h": "", "r": ""}, "r: the reference is empty"),
        ({"h": "a\n"}, "r: No such file"),
        ({"h": "a\n" * 4, "r": "a\n" * 4}, "over 3 lines"),
    ],
)
def test_mistakes(run, monkeypatch, files, message):
    monkeypatch.setattr(scores, "MAX_LINES", 3)
    with pytest.raises(SystemExit, match=message):
        run("h --ref r", **files)
