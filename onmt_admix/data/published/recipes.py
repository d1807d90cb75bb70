"""The published corpora, declared as data."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from onmt_admix.data.languages import Langs
from onmt_admix.data.prepared.configs import Training
from onmt_admix.data.published.download import Source
from onmt_admix.data.published.words import Words

Files = tuple[str, ...]  # aligned: the source, then each reference


@dataclass(frozen=True)
class Recipe:
    name: str
    summary: str
    langs: Langs
    sources: list[Source]
    splits: Mapping[str, list[Files]]  # each is the concatenation of its parts
    words: Words
    merges: int
    training: Training
    shared_vocabulary: bool = True
    max_words: int | None = None  # this and the ratio filter the training set
    max_ratio: float | None = None
    valid_every: int | None = None  # every nth training pair validates
    ted: bool = False  # training files hold metadata lines; the test set has ’ turned into '
    published: Mapping[str, int] = field(default_factory=dict)  # the standard splits' sizes


def _pair(pattern: str, langs: Langs) -> Files:
    return tuple(pattern.format(lang) for lang in langs)


def _paper_training(
    feed_forward: int, heads: int, dropout: float, peak_rate: float, steps: int
) -> Training:
    """The AdMix paper's 8,192 tokens × 2 GPUs × 2 accumulated. It gives no number of steps."""
    return Training(6, 512, feed_forward, heads, dropout, peak_rate, 4000, steps, 8192, 4)


def _iwslt14() -> Recipe:
    langs = ("de", "en")
    train = _pair("train.tags.de-en.{}", langs)
    talks = ("TED.dev2010", "TEDX.dev2012", "TED.tst2010", "TED.tst2011", "TED.tst2012")
    test = [_pair(f"IWSLT14.{talk}.de-en.{{}}.xml", langs) for talk in talks]
    url = "https://dl.fbaipublicfiles.com/fairseq/data/iwslt14/de-en.tgz"
    return Recipe(
        name="iwslt14-deen",
        summary="IWSLT14 German to English, 160,000 pairs of TED talks",
        langs=langs,
        sources=[Source(sum(test, train), url)],
        splits={"train": [train], "test": test},
        words=Words(lowercase=True),
        merges=10_000,
        training=_paper_training(1024, heads=4, dropout=0.3, peak_rate=5e-4, steps=30_000),
        max_words=175,
        max_ratio=1.5,
        valid_every=23,
        ted=True,
        published={"train": 160_239, "valid": 7_283, "test": 6_750},
    )


def _wmt14() -> Recipe:
    langs = ("en", "de")
    archives = {
        "wmt13/training-parallel-europarl-v7.tgz": "europarl-v7.de-en.{}",
        "wmt13/training-parallel-commoncrawl.tgz": "commoncrawl.de-en.{}",
        "wmt14/training-parallel-nc-v9.tgz": "news-commentary-v9.de-en.{}",
    }
    train = [Source(_pair(f, langs), f"https://statmt.org/{a}") for a, f in archives.items()]
    # These two checksums are the ones in sacreBLEU's catalogue.
    valid = Source(
        _pair("newstest2013.{}", langs),
        "https://data.statmt.org/wmt17/translation-task/dev.tgz",
        "md5:9b1aa63c1cf49dccdd20b962fe313989",
    )
    test = Source(
        ("newstest2014-deen-src.en.sgm", "newstest2014-deen-ref.de.sgm"),
        "https://statmt.org/wmt14/test-full.tgz",
        "md5:a8cd784e006feb32ac6f3d9ec7eb389a",
    )
    training = _paper_training(2048, heads=8, dropout=0.1, peak_rate=7e-4, steps=100_000)
    return Recipe(
        name="wmt14-ende",
        summary="WMT14 English to German, 4.5 million pairs before cleaning",
        langs=langs,
        sources=[*train, valid, test],
        splits={"train": [s.files for s in train], "valid": [valid.files], "test": [test.files]},
        words=Words(),
        merges=32_000,
        training=replace(training, beam=4, length_penalty=("wu", 0.6)),
        max_words=250,
        max_ratio=1.5,
        published={"test": 3_003},
    )


def _ldc() -> Recipe:
    def nist(year: str) -> Files:
        return (f"nist{year}.zh", *(f"nist{year}.en{n}" for n in range(4)))

    train = ("train.zh", "train.en")
    tests = {f"nist{year}": [nist(year)] for year in ("02", "03", "04", "05", "08")}
    test = [files for (files,) in tests.values()]
    return Recipe(
        name="ldc-zhen",
        summary="LDC Chinese to English with the NIST test sets; licensed, so it needs --from",
        langs=("zh", "en"),
        sources=[Source(files) for files in (train, nist("06"), *test)],
        splits={"train": [train], "valid": [nist("06")], "test": test, **tests},
        words=Words(lowercase=True),
        merges=32_000,
        training=_paper_training(2048, heads=8, dropout=0.3, peak_rate=5e-4, steps=60_000),
        shared_vocabulary=False,
        max_words=250,
    )


def _multi30k() -> Recipe:
    langs = ("en", "de")
    url = "https://raw.githubusercontent.com/multi30k/dataset/master/data/task1/raw"
    checksums = {
        "train.en": "d79cfa999dd4c51d2cb42499b6796d5a882c3a8a961923c25a898c90f8bbd56f",
        "train.de": "726e39b2fa9eb9ffb6dc763fb35a179f80fae06ffc5d28b6ace5faa883de28a6",
        "val.en": "14f7d25ddd868909a9213e361768460edcacdd6ab9d1e77b92560dc10c10dc28",
        "val.de": "f0cba2f995189cf5770f29a8a9a537a3ad3f51657ad873405082ff6863a5e75a",
        "test_2016_flickr.en": "611d361c6334bc7246101d48097c13cf5c4413c5befc793cc629934359d532d9",
        "test_2016_flickr.de": "9204244e408ccb38d2a55cfcd344df15005fc42a07a6e55ca6c52b6ababb8cc8",
    }
    stems = {"train": "train", "valid": "val", "test": "test_2016_flickr"}
    return Recipe(
        name="multi30k",
        summary="Multi30k English to German, 29,000 image captions",
        langs=langs,
        sources=[Source((f,), f"{url}/{f}.gz", f"sha256:{h}") for f, h in checksums.items()],
        splits={split: [_pair(f"{stem}.{{}}", langs)] for split, stem in stems.items()},
        words=Words(lowercase=True, multi30k=True),
        merges=10_000,
        # Wu et al. 2021. An epoch is about 50 updates, and they average the last ten epochs.
        training=Training(
            4, 128, 256, 4, 0.3, 0.005, 2000, 8000, 4096, 2, valid_steps=500, save_steps=50
        ),
        published={"train": 29_000, "valid": 1_014, "test": 1_000},
    )


RECIPES = {recipe.name: recipe for recipe in (_iwslt14(), _wmt14(), _ldc(), _multi30k())}
