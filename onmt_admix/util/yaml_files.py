"""Reading and writing YAML files."""

import difflib
import re
from collections.abc import Iterable, Mapping
from typing import Any

import yaml

from onmt_admix.util.errors import UserError
from onmt_admix.util.files import writing
from onmt_admix.util.lines import StrPath


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        """PyYAML lets the last of two equal keys win in silence."""
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        None, None, f"{key.value} is set twice", key.start_mark
                    )
                seen.add(key.value)
                if key.tag != "tag:yaml.org,2002:merge":
                    key.tag = "tag:yaml.org,2002:str"  # names such as 1.10 and `no` are text
                if node.flow_style and not key.style and re.search(r"\w:\S", key.value):
                    raise yaml.MarkedYAMLError(
                        None, None, f"{key.value} needs a space after its colon", key.start_mark
                    )
        return super().construct_mapping(node, deep)


def read_mapping(path: StrPath) -> dict[str, Any]:
    with open(path, "rb") as file:
        try:
            content = yaml.load(file, _Loader)
        except yaml.MarkedYAMLError as error:
            line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
            raise UserError(f"{path}{line}: {error.problem}.") from None
        except yaml.YAMLError:
            raise UserError(f"{path}: not UTF-8 text. Save the file as UTF-8.") from None
    if not isinstance(content, dict):
        raise UserError(f"{path}: expected lines of the form `key: value`.")
    return content


def refuse_unknown(
    names: Iterable[Any], known: Iterable[str], where: str, kind: str = "key"
) -> None:
    known = set(known)
    for name in names:
        if not isinstance(name, str) or name not in known:
            nearest = difflib.get_close_matches(str(name), sorted(known), n=1, cutoff=0.5)
            hint = f" Did you mean {nearest[0]}?" if nearest else ""
            raise UserError(f"{where}: unknown {kind} {name}.{hint}")


def write_mapping(path: StrPath, content: Mapping[str, Any]) -> None:
    with writing(path) as file:
        yaml.safe_dump(dict(content), file, sort_keys=False, allow_unicode=True, width=1000)
