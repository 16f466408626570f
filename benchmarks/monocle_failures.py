"""Why Monocle stops on some matrices of configs/paper-ipf.yaml: python benchmarks/monocle_failures.py

It runs monocle_failures.R in Monocle's image, and needs Docker.
"""

import shutil
from pathlib import Path

import docker

from circdem.commands.benchmark_plan import read_plan
from circdem.core.locations import BUNDLED_CONFIGS
from containers import find_launcher, shared_temporary_folder


def main() -> None:
    plan = read_plan(BUNDLED_CONFIGS / "paper-ipf.yaml")
    recipe = next(job.recipe for job in plan.jobs if job.method.id == "monocle")
    find_launcher("docker").provide(recipe)
    draw = plan.trials[0].matrix.scenario.fit()
    with shared_temporary_folder() as folder:
        for matrix in (trial.matrix for trial in plan.trials):
            counts = draw(matrix.kind, matrix.rng("counts")).counts
            counts.to_csv(folder / f"{matrix.kind}-{matrix.replicate:02}.csv")
        script = Path(shutil.copy(Path(__file__).with_suffix(".R"), folder))
        printed = docker.from_env().containers.run(
            recipe.reference,
            f"/in/{script.name}",
            entrypoint="Rscript",
            volumes=[f"{folder}:/in:ro"],
            network_mode="none",
            remove=True,
        )
    print(printed.decode())


if __name__ == "__main__":
    main()
