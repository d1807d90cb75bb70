"""`admix_minutes`: how many steps the time allows."""

import time

_EVERY, _MEMORY = 20, 0.8  # steps between two estimates, and the weight of the older ones


class Deadline:
    def __init__(self, minutes: float, most_steps: int):
        self._seconds, self._most_steps = 60 * minutes, most_steps
        self._began, self._mark, self._pace = time.monotonic(), 0.0, 0.0

    def state(self) -> list[float]:
        """The seconds that are used up, and those of a step."""
        return [time.monotonic() - self._began, self._pace]

    def restore(self, used: float, pace: float) -> None:
        self._began, self._pace = self._began - used, pace

    def due(self, step: int) -> bool:
        """Call it after each step. Returns whether there is a new estimate."""
        if step % _EVERY:
            return False
        before, self._mark = self._mark, time.monotonic()
        if before:
            pace = (self._mark - before) / _EVERY
            self._pace = _MEMORY * (self._pace or pace) + (1 - _MEMORY) * pace
        return True

    def last_step(self, step: int) -> int:
        left = self._began + self._seconds - time.monotonic()
        more = int(left / self._pace) if self._pace else self._most_steps
        return min(self._most_steps, step + max(0, more))
