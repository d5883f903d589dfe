"""The binding's copy of the C interface agrees with the headers, as the compiler reads them."""

import ctypes
import re
import subprocess
from pathlib import Path

import pytest

from clift import _abi

SOURCES = Path(__file__).parents[2] / "src"
STRUCTS = [value for name, value in vars(_abi).items() if name.startswith("clift_")]


def run_c(folder, statements):
    includes = "#include <clift.h>\n#include <stdio.h>\n"
    (folder / "a.c").write_text(f"{includes}int main(void) {{ {statements} }}")
    strict = ["-Werror=missing-field-initializers", "-aux-info", "prototypes"]
    subprocess.run(["cc", *strict, f"-I{SOURCES}", "a.c"], cwd=folder, check=True)
    return subprocess.check_output([folder / "a.out"], text=True).split()


@pytest.mark.parametrize("struct", STRUCTS, ids=lambda struct: struct.__name__)
def test_struct(struct, tmp_path):
    name = struct.__name__
    # A member that only C has, even one that fits in padding, lacks an initialiser.
    nested = (ctypes.Array, ctypes.Structure)
    zeros = ["{0}" if issubclass(kind, nested) else "0" for _, kind in struct._fields_]
    statements = f"{name} s = {{{', '.join(zeros)}}};"
    facts = {"sizeof s": ctypes.sizeof(struct)}
    for member, kind in struct._fields_:
        facts[f"offsetof({name}, {member})"] = getattr(struct, member).offset
        facts[f"sizeof s.{member}"] = ctypes.sizeof(kind)
        facts[f"_Generic(s.{member}, double: 1, default: 0)"] = int(kind is ctypes.c_double)
    statements += "".join(f'printf("%d ", (int)({fact}));' for fact in facts)
    assert dict(zip(facts, map(int, run_c(tmp_path, statements)), strict=True)) == facts


def test_constants(tmp_path):
    facts = {
        f"CLIFT_{name}": getattr(_abi, name)
        for name in ["OK", "EINVAL", "EFORMAT", "EIO", "ENOMEM", "EDEVICE", "ESTOPPED", "ESHAPE"]
    }
    facts |= {f"CLIFT_PRECISION_{name.upper()}": value for name, value in _abi.PRECISIONS.items()}
    facts |= {
        f"CLIFT_METHOD_{name}": getattr(_abi, name)
        for name in ["PREDICT", "DEEPSHAP", "MUTAGENESIS", "RUN", "GRADIENT"]
    }
    for kind in ["SHAP_RULE", "EDGE", "CENTRE", "SCHEMA"]:
        for name, value in getattr(_abi, f"{kind}S").items():
            facts[f"CLIFT_{kind}_{name.upper().replace('-', '_')}"] = value
    facts |= {f"CLIFT_{name}": getattr(_abi, name) for name in ["ONE_HOT_INDEX", "NOTE", "WARNING"]}
    facts["CLIFT_VARIANTS_DEFAULTS.seed"] = _abi.NULL_SEED
    facts |= {"CLIFT_SHAP_DEFAULTS.shuffles": _abi.SHUFFLES, "CLIFT_SHAP_DEFAULTS.seed": _abi.SEED}
    printed = run_c(tmp_path, "".join(f'printf("%d ", (int){fact});' for fact in facts))
    assert dict(zip(facts, map(int, printed), strict=True)) == facts


def as_ctypes(declaration):
    words = declaration.replace("const", "").replace("*", " ").split()
    name, depth = words[0], declaration.count("*")
    scalars = {"void": None, "int": ctypes.c_int, "size_t": ctypes.c_size_t}
    if not depth:
        return (scalars | {"clift_status": ctypes.c_int, "_Bool": ctypes.c_bool})[name]
    if hasattr(_abi, name):
        kind = ctypes.POINTER(getattr(_abi, name))
    else:
        kind = ctypes.c_char_p if name == "char" else ctypes.c_void_p
    return kind if depth == 1 else ctypes.POINTER(kind)


def test_functions(tmp_path):
    run_c(tmp_path, "")
    listed = re.findall(r"extern (.*?)(clift_\w+) \((.*)\);", (tmp_path / "prototypes").read_text())
    declared = {
        name: [as_ctypes(result), *(as_ctypes(a) for a in arguments.split(",") if a != "void")]
        for result, name, arguments in listed
        if name in _abi.FUNCTIONS
    }
    assert declared == _abi.FUNCTIONS
