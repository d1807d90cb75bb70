"""What `import onmt` sets off: the transforms, and the mends that apply to every config."""

from types import ModuleType

from onmt_admix.host import (
    checkpoint_files,
    early_stopping,
    reading,
    small_mends,
    transforms,
    translation,
    validation,
)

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
        checkpoint_files,
        translation,
        validation,
        early_stopping,
        small_mends,
    ):
        part.install()
