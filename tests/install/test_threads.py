import os
import subprocess
import sys

import pytest
from projects import BIN


@pytest.mark.skipif(sys.platform != "linux", reason="needs GNU OpenMP")
@pytest.mark.parametrize("command", [["onmt_train"], ["onmt_admix", "experiment"]])
def test_openmp_is_told_in_time_to_spin_briefly(command):
    environment = {k: v for k, v in os.environ.items() if k != "GOMP_SPINCOUNT"}
    environment["OMP_DISPLAY_ENV"] = "verbose"
    line = [BIN / command[0], *command[1:], "-h"]
    shown = subprocess.run(line, env=environment, capture_output=True, text=True, check=True).stderr
    counts = {line.split()[-1] for line in shown.splitlines() if "GOMP_SPINCOUNT" in line}
    assert counts == {"'3000'"}
