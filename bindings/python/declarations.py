"""Generates cffi's declarations from the headers: declarations.py INCLUDE_DIRECTORY OUTPUT.py"""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from cffi import FFI
from pycparser import CParser, c_ast, c_generator

# Hides the compiler's extensions, which pycparser does not know.
PLAIN_C = [
    "-U__GNUC__",
    "-D__attribute__(x)=",
    "-D__extension__=",
    "-D__signed__=signed",
    "-D__builtin_va_list=int",
    "-D__uint128_t=int",
]
KNOWN_TO_CFFI = re.compile(r"u?int\d+_t|s?size_t|FILE")
NOT_INTEGERS = re.compile(r"UV_(EXTERN|VERSION_SUFFIX|FS_UTIME_\w+|\w+_FIELDS)")

to_c = c_generator.CGenerator().visit


def compile_c(include: Path, source: str, *flags: str) -> str:
    command = [*shlex.split(os.environ.get("CC", "cc")), f"-I{include}", *flags, "-xc", "-"]
    return subprocess.check_output(command, input=f"#include <gyre.h>\n{source}", text=True)


def evaluate(include: Path, expressions: list[str]) -> list[str]:
    """The value of each integer expression, read from assembly, since the target may be another machine."""
    statements = "".join(f'__asm__("/* VALUE %0 */" :: "n"((long long) ({text})));' for text in expressions)
    assembly = compile_c(include, f"void values(void) {{ {statements} }}", "-S", "-o", "-")
    return re.findall(r"VALUE \$?(-?\d+)", assembly)


def walk(node: c_ast.Node) -> Iterator[c_ast.Node]:
    yield node
    for _, child in node.children():
        yield from walk(child)


def defined_types(declaration: c_ast.Node) -> Iterator[str]:
    for node in walk(declaration):
        if isinstance(node, c_ast.Typedef) and not KNOWN_TO_CFFI.fullmatch(node.name):
            yield node.name
        elif isinstance(node, c_ast.Struct | c_ast.Union) and node.name and node.decls:
            yield f"tag {node.name}"


def used_types(declaration: c_ast.Node) -> Iterator[str]:
    for node in walk(declaration):
        if isinstance(node, c_ast.IdentifierType):
            yield from node.names
        elif isinstance(node, c_ast.Struct | c_ast.Union):
            yield f"tag {node.name}"


def declarations(include: Path) -> str:
    """All that our headers declare, and the system's types that it needs."""
    everything = CParser().parse(compile_c(include, "", "-E", *PLAIN_C)).ext
    definitions = {name: node for node in everything for name in defined_types(node)}
    wanted = [node for node in everything if Path(node.coord.file).is_relative_to(include)]
    for node in wanted:  # The list grows as it is read.
        wanted.extend(definitions.pop(name) for name in used_types(node) if name in definitions)
    kept = c_ast.FileAST([node for node in everything if node in wanted])

    # The system's array lengths use sizeof, which cffi cannot work out.
    arrays = [node for node in walk(kept) if isinstance(node, c_ast.ArrayDecl) and node.dim]
    lengths = evaluate(include, [to_c(array.dim) for array in arrays])
    for array, length in zip(arrays, lengths, strict=True):
        array.dim = c_ast.Constant("int", length)
    return str(to_c(kept))


def constants(include: Path) -> str:
    macros = re.findall(r"^#define ((?:UV|GYRE)_\w+) (.+)$", compile_c(include, "", "-E", "-dM"), re.M)
    names = sorted(name for name, body in macros if not NOT_INTEGERS.fullmatch(name) and body != name)
    values = evaluate(include, names)
    return "".join(f"#define {name} {value}\n" for name, value in zip(names, values, strict=True))


def main(include: Path, output: Path) -> None:
    ffi = FFI()
    ffi.cdef(declarations(include) + constants(include))
    ffi.set_source("gyre._declarations", None)
    output.parent.mkdir(parents=True, exist_ok=True)
    ffi.emit_python_code(str(output))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
