"""The process in which `Machine.call` runs a stage. The call comes pickled on standard input."""

import os
import pickle
import signal
import sys
import threading

from onmt_admix.util.errors import exit_on_user_error
from onmt_admix.util.processes import exit_on_stop_signal


def _stop_with_caller() -> None:
    """The pipe closes when the caller ends, even by SIGKILL. Training then saves, and stops."""
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    with exit_on_user_error(), exit_on_stop_signal():
        stage, arguments = pickle.load(sys.stdin.buffer)
        threading.Thread(target=_stop_with_caller, daemon=True).start()
        stage(*arguments)
