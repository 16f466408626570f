import hashlib
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from circdem.commands.configuration import Download
from circdem.commands.downloads import fetch
from circdem.errors import InputError
from tests.support.scoring import plan_of
from tests.support.shared import REPOSITORY, shared_path, shared_study

CONTENT = b"feature_id,a\nf,1\n"
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CIRCDEM_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "downloads"


@pytest.fixture
def address(tmp_path):
    (tmp_path / "counts.csv").write_bytes(CONTENT)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_file_is_downloaded_once(address, tmp_path):
    download = Download(url=f"{address}/counts.csv", sha256=SHA256)
    assert fetch(download).read_bytes() == CONTENT
    (tmp_path / "counts.csv").unlink()
    assert fetch(download).read_bytes() == CONTENT


def test_a_file_with_another_hash_is_refused_and_not_kept(address, cache):
    with pytest.raises(InputError, match="SHA-256"):
        fetch(Download(url=f"{address}/counts.csv", sha256="0" * 64))
    assert not list(cache.rglob("*.csv"))


def test_a_failed_download_says_how_to_work_offline(address, cache):
    with pytest.raises(InputError, match=f"put gone.csv in {cache}"):
        fetch(Download(url=f"{address}/gone.csv", sha256=SHA256))


def test_the_papers_design_is_planned_offline_from_the_cache(cache):
    shutil.copytree(shared_path("data", "downloads"), cache)
    plan = plan_of(REPOSITORY / "configs" / "paper.yaml")
    assert len(plan.jobs) == 3 * 3 * 2 * 30 * 38
    for source, name in zip(plan.sources, ["ipf_lung", "ms_leukocyte"], strict=True):
        expected = shared_study(name)
        assert source.study.samples["condition"].to_dict() == expected.samples["condition"].to_dict()
        assert (source.study.counts[expected.counts.columns].to_numpy() == expected.counts.to_numpy()).all()
    one_cell = plan_of(REPOSITORY / "configs" / "paper-ipf.yaml")
    assert {job.key for job in one_cell.jobs} < {job.key for job in plan.jobs}
