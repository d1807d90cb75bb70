"""Options as fields of frozen dataclasses: name, default, range and help stand in one place."""

import math
from argparse import ArgumentTypeError
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Self

Parser = Callable[[str], Any]


def _parser(convert: Parser, accept: Callable[[Any], bool], wanted: str) -> Parser:
    def parse(text: str) -> Any:
        try:
            if accept(value := convert(text)):
                return value
        except (ValueError, KeyError):
            pass
        raise ArgumentTypeError(f"must be {wanted}, not {text!r}")

    return parse


def one_of(*choices: str) -> Parser:
    return _parser(str, choices.__contains__, "one of " + ", ".join(filter(None, choices)))


fraction = _parser(float, lambda x: 0 <= x <= 1, "a number from 0 to 1")
positive = _parser(float, lambda x: 0 < x < math.inf, "a number above 0")
non_negative = _parser(float, lambda x: 0 <= x < math.inf, "a number of 0 or more")
count = _parser(int, lambda x: x >= 0, "a whole number of 0 or more")
share = _parser(float, lambda x: 0 < x < 1, "a number between 0 and 1")
positive_count = _parser(int, lambda x: x > 0, "a whole number above 0")
boolean = _parser(
    lambda text: {"true": True, "false": False}[text.lower()], lambda _: True, "true or false"
)
switch = _parser(
    lambda text: {"true": True, "false": False, "auto": None}[text.lower()],
    lambda _: True,
    "true, false or auto",
)


def option(default: Any, parse: Parser, help: str) -> Any:
    return field(default=default, metadata={"type": parse, "help": help})


@dataclass(frozen=True)
class Options:
    """The field `gamma` of a class with the prefix `admix` is the option `admix_gamma`."""

    prefix: ClassVar[str]

    @classmethod
    def declared(cls) -> Iterator[tuple[str, str, dict[str, Any]]]:
        """Each option's field, public name and argparse settings."""
        for item in fields(cls):
            if item.metadata:
                name = f"{cls.prefix}_{item.name.rstrip('_')}"
                yield item.name, name, {"default": item.default, **item.metadata}

    @classmethod
    def read(cls, values: Mapping[str, Any], **others: Any) -> Self:
        return cls(**{attribute: values[name] for attribute, name, _ in cls.declared()}, **others)
