"""What `import onmt` sets off: the transforms, and the mends that apply to every config."""

from types import ModuleType

from onmt_admix.host import small_mends
from onmt_admix.host.model import checkpoints
from onmt_admix.host.text import reading, transforms
from onmt_admix.host.training import early_stopping, validation
from onmt_admix.host.translation import lines

HOST_VERSION = "3.5.1"


def install(onmt: ModuleType) -> None:
    if onmt.__version__ != HOST_VERSION:
        raise SystemExit(
            f"error: onmt-admix works with OpenNMT-py {HOST_VERSION}, not {onmt.__version__}. "
            "Install that version, or set ONMT_ADMIX=off to run without the plugin."
        )
    for part in (
        transforms,
        reading,
        checkpoints,
        lines,
        validation,
        early_stopping,
        small_mends,
    ):
        part.install()
