"""Prints the licences of others' code in the packaged library and command.

Usage: licenses.py RUST_PREFIX MUSL_SYSROOT, from the root of the checkout.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

TARGETS = [f"{cpu}-unknown-linux-{libc}" for cpu in ("x86_64", "aarch64") for libc in ("gnu", "musl")]
LICENSE_FILE = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)
# What Rust's standard library takes from crates.io.
STD_CRATES = [
    "addr2line",
    "adler2",
    "cfg-if",
    "gimli",
    "hashbrown",
    "libc",
    "memchr",
    "miniz_oxide",
    "object",
    "rustc-demangle",
]


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked"], text=True)


def linked_crates() -> Iterator[dict[str, Any]]:
    """Those from crates.io whose code is in the library or the command."""
    targets = [f"--target={target}" for target in TARGETS]
    tree = cargo("tree", "-pgyre", "-pgyre-cli", "--edges=normal,no-proc-macro", "--prefix=none", *targets)
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    platforms = [f"--filter-platform={target}" for target in TARGETS]
    for crate in json.loads(cargo("metadata", "--format-version=1", *platforms))["packages"]:
        if crate["source"] and (crate["name"], f"v{crate['version']}") in linked:
            yield crate


def notices(rust: Path, musl: Path) -> Iterator[tuple[str, str]]:
    """Pairs of a component and a text that must go with it."""
    standard_texts = rust / "share/doc/rust/licenses"
    for crate in linked_crates():
        name = f"{crate['name']} {crate['version']} ({crate['license']})"
        files = sorted(Path(crate["manifest_path"]).parent.rglob("*"))
        files = [
            file
            for file in files
            if LICENSE_FILE.match(file.name) and file.is_file() and file.suffix != ".rs"
        ]
        if not files:
            # Some crates only name their licence.
            name += ", by " + (", ".join(crate["authors"]) or f"the authors of {crate['repository']}")
            named = [
                standard_texts / f"{word}.txt" for word in re.findall(r"[\w.-]+", crate["license"] or "")
            ]
            files = [file for file in named if file.exists()]
        if not files:
            sys.exit(f"no licence text was found for {name}")
        for file in files:
            yield name, file.read_text(errors="replace")

    std = f"Rust's standard library, with {', '.join(STD_CRATES)}, by the Rust Project Developers and others"
    for license_name in ("MIT", "Apache-2.0", "Unicode-3.0"):
        yield std, (standard_texts / f"{license_name}.txt").read_text()
    yield (
        "LLVM's libunwind",
        (rust / "lib/rustlib/src/rust/src/llvm-project/libunwind/LICENSE.TXT").read_text(),
    )
    yield "musl", (musl / "usr/share/doc/musl/copyright").read_text()


def main(rust: Path, musl: Path) -> None:
    components: defaultdict[str, list[str]] = defaultdict(list)
    for component, text in notices(rust, musl):
        components[text.strip()].append(component)
    print("Gyre's library and command contain the following software, under these terms.")
    for text, names in components.items():
        print("", "=" * 79, *dict.fromkeys(names), "-" * 79, text, sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
