"""Adds the library, the `gyre` command and the generated declarations to the wheel.

It runs make, unless GYRE_WHEEL_PLATFORM names the platform tag of what is in BUILD already.
"""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parent.parent


class NativeParts(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            sys.exit("gyre has generated parts, so it cannot be installed in editable mode")
        build = REPOSITORY / os.environ.get("BUILD", "build")
        declarations = build / "python/_declarations.py"
        platform = os.environ.get("GYRE_WHEEL_PLATFORM")
        if not platform:
            subprocess.run(["make", "-C", REPOSITORY], check=True)
            platform = sysconfig.get_platform().replace("-", "_")
        subprocess.run(
            [sys.executable, HERE / "declarations.py", REPOSITORY / "include", declarations], check=True
        )
        build_data["force_include"] = {
            str(declarations): "gyre/_declarations.py",
            str(build / "lib/libuv.so.1"): "gyre/lib/libuv.so.1",
            str(build / "lib/before-libasan.so"): "gyre/lib/before-libasan.so",
            str(build / "bin/gyre"): "gyre/bin/gyre",
            str(REPOSITORY / "crates/export/deploy"): "gyre/share/gyre",
            str(REPOSITORY / "LICENSE"): "gyre/LICENSE",
        }
        if (licenses := build / "THIRD-PARTY-LICENSES").exists():
            build_data["force_include"][str(licenses)] = f"gyre/{licenses.name}"
        # Nothing is compiled against Python, so one wheel serves every version.
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{platform}"
