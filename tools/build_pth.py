"""Build step that adds the `.pth` file through which OpenNMT-py finds the plugin."""

from pathlib import Path

from setuptools.command.build_py import build_py


class BuildWithPth(build_py):
    def run(self) -> None:
        super().run()
        # An editable wheel ships what lies in install_lib, and nothing from build_lib.
        install = self.get_finalized_command("install")
        folder = Path(install.install_lib if self.editable_mode else self.build_lib)
        folder.mkdir(parents=True, exist_ok=True)
        # `site` reads these files in name order, and an editable install's own must come first.
        (folder / "onmt_admix.pth").write_text("import onmt_admix._hook\n")
