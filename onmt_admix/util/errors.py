"""Mistakes that the user can mend, and how they end a command."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class UserError(Exception):
    """Says what is wrong, where, and what to do. Shown without a traceback."""


@contextmanager
def exit_on_user_error() -> Iterator[None]:
    """End the program with one message for a mistake or an unusable file, and none for Ctrl-C."""
    try:
        yield
    except UserError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would complain as it exits
        sys.exit(141)
    except OSError as error:
        sys.exit(
            f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}"
        )


def final_message(output: str) -> str:
    """What a command that failed said last, without the prefix that `exit_on_user_error` adds."""
    return output.strip().rpartition("\n")[2].removeprefix("error: ")
