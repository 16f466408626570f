"""Layouts and mistakes from public files and bug reports, each through ``convert``."""

import json
import re
import shutil

import pandas as pd
import pytest
from typer.testing import CliRunner

from circdem.cli import app
from circdem.errors import InputError
from tests.support.shared import SHARED, shared_path

COLUMNS = {
    "circmarker": "chrom=1,start=2,end=3,strand=5,count=4,base=1",
    "knife": "id=junction,count=total_reads",
    "mapsplice": "chrom=1,start=2,end=3,strand=6,count=5,base=1",
    "named-columns-per-sample": "chrom=chrom,start=startUpBSE,end=endDownBSE,strand=2,count=coverage",
    "nclscan": "chrom=1,start=2,end=5,strand=3,count=10,base=1",
    "nfcore-bed12": "chrom=1,start=2,end=3,strand=6,count=5,gene=13,base=0",
    "uroborus": "chrom=1,start=2,end=3,strand=4,count=7,base=0",
}
CASES = {path.parent.name: json.loads(path.read_text()) for path in SHARED.glob("cases/inputs/*/case.json")}


@pytest.fixture
def convert(tmp_path, monkeypatch):
    def run(name, *more):
        monkeypatch.chdir(shutil.copytree(shared_path("cases", "inputs", name), tmp_path / name))
        result = CliRunner().invoke(app, [*CASES[name]["args"], *more])
        assert result.exception is None or isinstance(result.exception, InputError), result.exc_info
        return result

    return run


def assert_counts_are_expected(*, with_ids):
    found, expected = (pd.read_csv(name, index_col=0) for name in ("out.csv", "expected.csv"))
    assert sorted(found.columns) == sorted(expected.columns)
    assert sorted(found[expected.columns].itertuples(index=with_ids, name=None)) == sorted(
        expected.itertuples(index=with_ids, name=None)
    )


def test_the_cases_are_there():
    shared_path("cases", "inputs")
    assert set(COLUMNS) <= set(CASES)


@pytest.mark.parametrize("name", sorted(name for name, case in CASES.items() if case["args"][0] == "convert"))
def test_each_is_read_rightly_or_refused_with_its_cause(convert, name):
    case, result = CASES[name], convert(name)
    if result.exception:
        patterns, text = case.get("refuse") or case.get("or_refuse"), str(result.exception)
        assert patterns, text
    else:
        assert "refuse" not in case
        patterns, text = case.get("says", []), result.output
        if "matrix" in case:
            assert_counts_are_expected(with_ids=case.get("ids", False))
    assert [pattern for pattern in patterns if not re.search(pattern, text, re.IGNORECASE)] == []


@pytest.mark.parametrize("name", COLUMNS)
def test_unknown_detectors_by_their_columns(convert, name):
    shared_path("cases", "inputs", name)
    assert convert(name, "--columns", COLUMNS[name]).exception is None
    assert_counts_are_expected(with_ids=name != "knife")
