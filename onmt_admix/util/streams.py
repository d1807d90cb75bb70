"""Reading lines in blocks, without keeping a slow writer's first line waiting for the next."""

import threading
from collections.abc import Iterable, Iterator
from queue import Queue
from types import SimpleNamespace

from onmt_admix.util.lines import stream_lines


def standard_input() -> Iterator[str]:
    # Unbuffered, since Python cannot exit while a thread waits inside a buffered file.
    with open(0, "rb", buffering=0, closefd=False) as file:
        yield from stream_lines(SimpleNamespace(read1=file.read), "standard input")


def as_they_come(lines: Iterable[str], most: int) -> Iterator[list[str]]:
    """Each block holds the lines that have arrived by the time that it is asked for."""
    queue = Queue[str | Exception | None](most)

    def read() -> None:
        try:
            for line in lines:
                queue.put(line)
            queue.put(None)
        except Exception as error:
            queue.put(error)

    threading.Thread(target=read, daemon=True).start()
    while True:
        block = [queue.get()]
        while len(block) < most and not queue.empty():
            block.append(queue.get())
        yield [line for line in block if isinstance(line, str)]
        if isinstance(block[-1], Exception):
            raise block[-1]
        if block[-1] is None:
            return
