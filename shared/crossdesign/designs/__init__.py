"""The published designs, one YAML file each."""

from pathlib import Path

from crossdesign.contracts.base import validated
from crossdesign.contracts.study import Design
from crossdesign.errors import InputError, unknown
from crossdesign.formats.documents import parse_document


def design_files() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("*.yaml"))}


def named_design(name: str) -> Design:
    files = design_files()
    if name not in files:
        raise InputError(unknown("design", name, files))
    return validated(Design, parse_document(files[name].read_bytes(), name), name)
