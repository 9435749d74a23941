"""The wheel's build step: runs cargo, and adds the binding, the plugin and the `ttse` binary to the wheel.

`TTSE_BUILD_PROFILE` names a cargo profile other than `release`, and `CARGO` another cargo.
"""

import json
import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

LIBRARIES = ("ttse_plugin", "ttse_python")


class CargoHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        for artifact in self._build():
            name = artifact["target"]["name"]
            if name == "ttse" and artifact["executable"]:
                build_data["shared_scripts"][artifact["executable"]] = Path(artifact["executable"]).name
            for file in map(Path, artifact["filenames"]):
                if name in LIBRARIES and file.suffix in (".so", ".dylib", ".dll"):
                    build_data["force_include"][str(file)] = f"ttse/native/{file.name}"
        # Nothing here links to Python, so one wheel serves every version of it.
        build_data["tag"] = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())
        build_data["pure_python"] = False

    def _build(self) -> list[dict[str, Any]]:
        cargo = shutil.which(os.environ.get("CARGO", "cargo"))
        if cargo is None:
            raise RuntimeError("building ttse needs cargo: install Rust from https://rustup.rs, or install a wheel")
        profile = os.environ.get("TTSE_BUILD_PROFILE", "release")
        command = [cargo, "build", "--workspace", "--locked", "--profile", profile]
        built = subprocess.run(
            [*command, "--message-format=json-render-diagnostics"], cwd=self.root, stdout=subprocess.PIPE, check=True
        )
        messages = map(json.loads, built.stdout.splitlines())
        return [message for message in messages if message["reason"] == "compiler-artifact"]
