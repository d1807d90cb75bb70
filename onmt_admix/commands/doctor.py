"""Say whether the plugin is active, and run the checks of onmt_train without training.

examples:
  onmt_admix doctor
  onmt_admix doctor yaml_configs/deen_admix.yaml
"""

import argparse
import platform
import sys
from importlib.metadata import version

from onmt_admix.util.errors import UserError

_PACKAGES = ("onmt-admix", "OpenNMT-py", "torch", "numpy", "pyonmttok", "ctranslate2", "sacrebleu")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", nargs="?", metavar="CONFIG", help="a config for onmt_train")
    parser.add_argument("options", nargs=argparse.REMAINDER, help="further options of onmt_train")


def run(args: argparse.Namespace) -> None:
    print(f"Python {platform.python_version()}")
    for package in _PACKAGES:
        print(package, version(package))
    hook = sys.modules.get("onmt_admix._hook")
    if not hook:
        raise UserError("The plugin is not active: onmt_admix.pth was not run. Install it again.")
    if not hook.ACTIVE:
        raise UserError("The plugin is not active, because ONMT_ADMIX=off is set.")

    # Only now, so that the versions are shown even if the host does not load.
    import torch

    from onmt_admix.host.config.parsing import parse_training
    from onmt_admix.host.config.run_setup import check_run
    from onmt_admix.step.hardware import has_native_bf16, lacks_for_fusing, require_kernels

    print("The plugin is active.")
    bf16 = "with" if has_native_bf16(torch.device("cpu")) else "without"
    print(f"CPU: {torch.get_num_threads()} thread(s), {bf16} native bf16")
    print(f"GPUs: {torch.cuda.device_count()}")
    for device in (torch.device("cuda", n) for n in range(torch.cuda.device_count())):
        require_kernels(device)
        lacking = lacks_for_fusing(device)
        step = f"the faster, fused step needs {lacking}" if lacking else "runs the fused step"
        print(f"  {torch.cuda.get_device_name(device)}: {step}")
    if args.config:
        setup = check_run(parse_training(["-config", args.config, *args.options]))
        stock = ["No transform selects a method, so the stock trainer would run."]
        print(
            *(setup.describe() if setup else stock), f"{args.config} passes the checks.", sep="\n"
        )
