"""What a real Slurm cannot be made to do cheaply, played by a stand-in for its commands."""

from types import SimpleNamespace

import pytest

from circdem.core.outcome import Outcome, Status
from circdem.errors import InputError, MachineryError
from circdem.execution import slurm, slurm_queue
from circdem.execution.running import Workspace
from circdem.execution.settings import Execution
from circdem.store.output_folder import OutputFolder
from tests.execution.test_shards import jobs_of

JOBS = jobs_of(["random"], 2)
UNREACHABLE = MachineryError("squeue failed: Socket timed out")


class Scene:
    """After a submission, each squeue gives the next of `listings`, and at the end the last again."""

    def __init__(self, folder):
        self.folder, self.listings, self.submitted = folder, [], []
        self.now, self.polls, self.meanwhile = 0.0, [], lambda: None

    def call(self, command, _failure, _given=""):
        if command[0] == "scontrol":
            return "MaxArraySize            = 1001\n"
        if command[0] == "sbatch":
            self.submitted.append(command)
            return "a greeting from the site\n7;cluster\n"
        if not self.submitted:
            return ""
        self.polls.append(self.now)
        listing = self.listings.pop(0) if self.listings[1:] else self.listings[0]
        if isinstance(listing, Exception):
            raise listing
        return "".join(f"7|{index}|{state}|None\n" for index, state in enumerate(listing))

    def sleep(self, seconds):
        self.now += seconds
        self.meanwhile()

    def finish_jobs(self):
        for job in JOBS:
            self.folder.store.write_outcome(job, Outcome(Status.NOT_APPLICABLE), Execution().limits)

    def settle(self, **settings):
        execution = Execution(slurm={"shard_minutes": 0.001} | settings)
        channel = SimpleNamespace(send=lambda *_message: None)
        engine = SimpleNamespace(name="docker", image_id=lambda _recipe: "present")
        slurm.SlurmExecutor(Workspace(self.folder.store, engine, execution, channel), 1).run(JOBS)


@pytest.fixture
def scene(tmp_path, monkeypatch):
    scene = Scene(OutputFolder(tmp_path, "benchmark"))
    monkeypatch.setattr(slurm_queue, "_call", scene.call)
    monkeypatch.setattr(slurm_queue, "require_slurm", lambda: None)
    clock = SimpleNamespace(monotonic=lambda: scene.now, sleep=scene.sleep, strftime=lambda _format: "now")
    monkeypatch.setattr(slurm, "time", clock)
    return scene


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ("TIMEOUT", r"ran out of time; its log is .*1\.log.*Raise --slurm-minutes"),
        ("OUT_OF_MEMORY", r"ran out of memory; its log is .*1\.log.*Raise --slurm-memory"),
        ("FAILED", r"failed; its log is .*1\.log\nits last words"),
    ],
)
def test_the_message_names_an_element_that_went_wrong_and_its_log(scene, state, message):
    scene.listings = [["CANCELLED", state]]
    scene.meanwhile = lambda: (next(scene.folder.store.root.glob("slurm/*/")) / "1.log").write_text(
        "a start\nits last words\n"
    )
    with pytest.raises(MachineryError, match=f"(?s)in 2 of 2 elements.*Element 1 {message}"):
        scene.settle()
    assert len(scene.submitted) == 1


def test_a_failure_without_a_log_points_to_the_folder(scene):
    scene.listings = [["FAILED", "FAILED"]]
    with pytest.raises(MachineryError, match="Can the nodes write to that folder"):
        scene.settle()


def test_results_that_show_late_are_waited_for(scene):
    scene.listings = [["COMPLETED", "COMPLETED"]]
    scene.meanwhile = lambda: scene.now > 60 and scene.finish_jobs()
    scene.settle()
    assert len(scene.submitted) == 1


def test_results_that_never_show_are_an_error(scene):
    scene.listings = [["COMPLETED", "COMPLETED"]]
    with pytest.raises(MachineryError, match="ended without storing its results"):
        scene.settle()


def test_a_long_array_is_polled_once_a_minute_through_short_outages(scene):
    scene.listings = [*[["RUNNING", "PENDING"], UNREACHABLE, UNREACHABLE] * 30, []]
    scene.meanwhile = lambda: len(scene.listings) == 1 and scene.finish_jobs()
    scene.settle()
    assert len(scene.polls) == 91
    assert scene.polls[-1] - scene.polls[-11] == pytest.approx(600)


def test_a_lasting_outage_is_not_taken_for_the_arrays_end(scene):
    scene.listings = [UNREACHABLE]
    with pytest.raises(MachineryError, match="Array 7 may still be running"):
        scene.settle()
    with pytest.raises(MachineryError, match="squeue failed"):
        scene.settle()
    assert len(scene.submitted) == 1


def test_an_element_may_not_have_less_memory_than_a_run(scene):
    with pytest.raises(InputError, match="lower --memory-limit"):
        scene.settle(memory_mb=2000)


def test_the_smaller_of_slurms_two_array_limits_counts(monkeypatch):
    settings = "MaxArraySize            = 40001\nSchedulerParameters     = defer,max_array_tasks=500\n"
    monkeypatch.setattr(slurm_queue, "_call", lambda *_arguments: settings)
    assert slurm_queue.max_array_size() == 500


def test_without_sbatch_the_message_says_so(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(MachineryError, match="needs Slurm's sbatch"):
        Scene(OutputFolder(tmp_path, "benchmark")).settle()
