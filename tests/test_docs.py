"""The docs do what they say."""

import gzip
import re
import shlex

from shared_data import DATA, ROOT, needs_data

from onmt_admix.host.patches import PATCHES
from onmt_admix.methods import TRANSFORMS
from onmt_admix.methods.settings import OPTION_GROUPS


def test_the_reference_has_every_transform_and_every_option_with_its_default():
    page = (ROOT / "docs/options.md").read_text()
    assert all(f"`{name}`" in page for name in TRANSFORMS)
    listed = dict(re.findall(r"^\| `(\w+)` \| `?([\w.]*)`? ?\|", page, re.MULTILINE))
    declared = {name: s["default"] for group in OPTION_GROUPS for _, name, s in group.declared()}
    for name, value in declared.items():
        assert listed[name] == ("auto" if value is None else str(value).lower().removesuffix(".0"))
    assert {name for name in listed if name.startswith("admix_")} <= declared.keys()


def test_the_host_page_lists_every_patch():
    rows = re.findall(
        r"^\| `(\S+:\S+)` \| (.+) \| (.+) \|$", (ROOT / "docs/host.md").read_text(), re.M
    )
    assert rows == [(patch.target, patch.reason, patch.scope) for patch in PATCHES]


def test_links_between_pages_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
        for name, anchor in re.findall(r"\]\(([^)#:]*)#?([\w-]*)\)", page.read_text()):
            assert (target := page.parent / name if name else page).exists(), f"{page}: {name}"
            if anchor:
                titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                assert anchor in (re.sub(r"[^\w -]", "", x).replace(" ", "-") for x in titles), page


@needs_data
def test_the_tutorial_on_a_slice_of_multi30k(project, capsys):
    (project / "raw").mkdir()
    for path in (DATA / "multi30k/raw").iterdir():
        lines = gzip.decompress(path.read_bytes()).split(b"\n")[
            : 600 if "train" in path.name else 50
        ]
        project.write(f"raw/{path.name}", gzip.compress(b"\n".join(lines)))
    page = (ROOT / "docs/tutorial.md").read_text().replace("4000", "120")
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).replace("\\\n", "")
    outputs = [project.run(*shlex.split(line)).ok().output for line in script.splitlines()]
    assert any(re.search(r"admix.en +BLEU +[\d.]+ \(p = ", output) for output in outputs)
    assert len(project.lines("test.en")) == 50 and len(set(project.lines("test.en"))) > 5
    [program] = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    exec(program, {})
    assert re.fullmatch(r"\[['\"]\w.*\]\n", capsys.readouterr().out)
