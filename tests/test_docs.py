"""The docs do what they say."""

import gzip
import re
import shlex
import subprocess
import sys

from shared_data import DATA, ROOT, needs_data

from onmt_admix.methods import METHODS
from onmt_admix.methods.settings import OPTION_GROUPS


def test_the_reference_has_every_transform_and_every_option_with_its_default():
    page = (ROOT / "docs/options.md").read_text()
    assert all(f"`{name}`" in page for name in METHODS)
    listed = dict(re.findall(r"^\| `(\w+)` \| `([\w.]+)` \|", page, re.MULTILINE))
    declared = {name: s["default"] for group in OPTION_GROUPS for _, name, s in group.declared()}
    assert listed == {name: str(v).lower().removesuffix(".0") for name, v in declared.items()}


def test_links_between_pages_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
        for target in re.findall(r"\]\(<?([^)#:>]+)[)#>]", page.read_text()):
            assert (page.parent / target).exists(), f"{page}: {target}"


@needs_data
def test_the_tutorial_on_a_slice_of_multi30k(project):
    (project / "raw").mkdir()
    for path in (DATA / "multi30k/raw").iterdir():
        lines = gzip.decompress(path.read_bytes()).split(b"\n")[
            : 1500 if "train" in path.name else 50
        ]
        project.write(f"raw/{path.name}", gzip.compress(b"\n".join(lines)))
    page = (ROOT / "docs/tutorial.md").read_text().replace("4000", "200")
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).replace("\\\n", "")
    outputs = [project.run(*shlex.split(line)).ok().output for line in script.splitlines()]
    assert re.search(r"admix.en +BLEU +[\d.]+ \(p = ", outputs[-2])

    [program] = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    greedy = program.replace("beam_size=5", "beam_size=1")
    converted = subprocess.check_output([sys.executable, "-c", greedy], text=True).splitlines()
    project.run("onmt_translate", "-config", "corpus/translate.yaml", "-beam_size", 1).ok()
    original = project.lines("corpus/run/test.hyp.en")
    assert len(set(original)) > 10
    # A young model repeats itself up to the length limit, which the two programs set differently.
    assert sum(a.startswith(b) for a, b in zip(converted, original, strict=True)) >= 48
