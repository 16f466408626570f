"""Workers that share a central scheduler."""

import json
import socket
from contextlib import suppress

import pytest
import requests

from tests.support.commands import FAULTY_TOOL, start, stored_results, wait_until, write_config

pytestmark = [pytest.mark.containers, pytest.mark.xdist_group("luigid")]


def ask(url, method, **arguments):
    with suppress(requests.ConnectionError):
        return requests.get(f"{url}/api/{method}", params={"data": json.dumps(arguments)}, timeout=30).json()[
            "response"
        ]


@pytest.fixture
def luigid(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    state = tmp_path / "state.pickle"
    with start(
        "luigid", "--address", "127.0.0.1", "--port", port, "--state-path", state, cwd=tmp_path
    ) as server:
        url = f"http://127.0.0.1:{port}"
        try:
            wait_until(lambda: ask(url, "is_paused"), "luigid answers")
            yield url
        finally:
            server.kill()


def test_two_workers_share_the_work_show_progress_and_both_succeed(tmp_path, luigid):
    config = write_config(tmp_path, tools=str(FAULTY_TOOL), methods=["dawdles", "random"], replicates=8)
    arguments = [
        "--module",
        "tasks",
        "RunBenchmark",
        "--config",
        config,
        "--scheduler-url",
        luigid,
        "--workers",
        1,
    ]
    workers = [start("luigi", *arguments, cwd=tmp_path) for _ in range(2)]

    def progress_shown():
        running = ask(luigid, "task_list", status="RUNNING", upstream_status="").values()
        return any(
            task.get("progress_percentage") and "of 8 runs" in task["status_message"] for task in running
        )

    wait_until(progress_shown, "the scheduler shows a batch's progress")
    for worker in workers:
        stdout, stderr = worker.communicate(timeout=600)
        assert worker.returncode == 0, stderr
        assert stdout.splitlines()[-1].startswith("Report: ")
    assert len(stored_results(tmp_path / "circdem-output")) == 32
    done = {task["name"] for task in ask(luigid, "task_list", status="DONE", upstream_status="").values()}
    assert done >= {"Simulate", "RunMethods", "Score", "Describe", "WriteReport", "RunBenchmark"}
