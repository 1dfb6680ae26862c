"""Where the tests' inputs lie, and how results are compared with an original's."""

import io
import os
import string
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

REFERENCE = Path(__file__).parent / "reference"


def real_data(name):
    """A folder of public data that is not part of the repository. The test is skipped without it."""
    root = os.environ.get("CROSSDESIGN_TEST_DATA")
    if not root:
        pytest.skip("CROSSDESIGN_TEST_DATA is not set")
    return Path(root) / name


def expected(case, name):
    """The table ``expected/<name>.tsv`` of a case's folder, gzipped or not."""
    (path,) = Path(case, "expected").glob(f"{name}.tsv*")
    return pd.read_csv(path, sep="\t")


def assert_matches(actual, wanted, *, rtol, atol=0.0):
    """Missing values stand in the same places, and the others agree within the tolerance."""
    actual, wanted = np.asarray(actual, dtype=float), np.asarray(wanted, dtype=float)
    np.testing.assert_array_equal(np.isnan(actual), np.isnan(wanted), err_msg="missing values differ")
    np.testing.assert_allclose(actual, wanted, rtol=rtol, atol=atol)


def workbook(rows, last=""):
    space = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    links = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

    def cell(place, value):
        text = isinstance(value, str)
        return (
            f'<c r="{place}" t="inlineStr"><is><t>{value}</t></is></c>'
            if text
            else f'<c r="{place}"><v>{value}</v></c>'
        )

    def relation(kind, target):
        return f'<Relationships><Relationship Id="a" Type="{links}/{kind}" Target="{target}"/></Relationships>'

    body = "".join(
        f'<row r="{line}">'
        + "".join(cell(f"{at}{line}", one) for at, one in zip(string.ascii_uppercase[1:], row, strict=False))
        + "</row>"
        for line, row in enumerate(rows, 1)
    )
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        sheets = '<sheets><sheet name="One" sheetId="1" r:id="a"/></sheets>'
        archive.writestr("xl/workbook.xml", f'<workbook {space} xmlns:r="{links}">{sheets}</workbook>')
        archive.writestr("_rels/.rels", relation("officeDocument", "xl/workbook.xml"))
        archive.writestr("xl/_rels/workbook.xml.rels", relation("worksheet", "worksheets/sheet1.xml"))
        archive.writestr(
            "xl/worksheets/sheet1.xml", f"<worksheet {space}><sheetData>{body}{last}</sheetData></worksheet>"
        )
    return buffer.getvalue()
