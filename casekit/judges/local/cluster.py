"""The Ray engine: chunks go to a pool of workers with Ray Data, and only this process writes."""

import logging
import os
import pickle
import site
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from huggingface_hub.constants import HF_HOME

from casekit.errors import IncompleteError, InputError
from casekit.judges.local.models import Model, Reading
from casekit.judges.local.runner import Engine
from casekit.shell import environment

BLOCK = 100_000  # workers load their model once for each block
_RESTARTS = 2  # of a worker. Ray's default is for ever, also for one that runs out of memory every time
_NO_CLIENT = (
    "Ray Data does not work over Ray Client (ray://). Run casekit on a node of the cluster, with "
    "RAY_ADDRESS=auto or HOST:6379, or through `ray job submit`."
)


@contextmanager
def ray_engine() -> Iterator[Engine]:
    """Use the Ray that is running, or the one at RAY_ADDRESS, or else start one on loopback."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")  # Ray prints routine notices as errors
    if not os.environ.get("RAY_ADDRESS"):
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # keeps Ray to loopback on Linux too
    if os.environ.get("RAY_ADDRESS", "").startswith("ray://"):
        raise InputError(_NO_CLIENT)
    import ray

    if ray.util.client.ray.is_connected():
        raise InputError(_NO_CLIENT)
    if ray.is_initialized():
        yield _run_on_workers
        return
    quiet = {"logging_level": logging.ERROR, "log_to_driver": False}
    with ExitStack() as stack:
        if address := os.environ.get("RAY_ADDRESS"):
            try:
                ray.init(address, **quiet)
            except ConnectionError as error:
                raise InputError(f"No Ray cluster answers at RAY_ADDRESS={address}: {error}") from None
        else:
            # Even with usage reporting off, a new Ray asks the cloud metadata services which cloud this is,
            # unless it finds this file in its home folder.
            home = stack.enter_context(TemporaryDirectory())
            (Path(home) / "ray_bootstrap_config.yaml").write_text("{}")
            kept = {"HF_HOME": HF_HOME, "PYTHONUSERBASE": site.getuserbase()}
            stack.enter_context(environment(os.environ | kept | {"HOME": home}))
            ray.init("local", include_dashboard=False, _node_ip_address="127.0.0.1", **quiet)
        stack.callback(ray.shutdown)
        yield _run_on_workers


class _Worker:
    def __init__(self, model: Model) -> None:
        self.model = model

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        try:
            output: Any = self.model(pickle.loads(row["inputs"]))
        except InputError as error:  # Ray would wrap it in a traceback
            output = error
        return {"position": row["position"], "output": pickle.dumps(output)}


def _run_on_workers(model: Model, chunks: list[list[Any]]) -> Iterator[tuple[int, Reading]]:
    """Ray restarts a worker that dies and runs its chunk again."""
    import ray

    ray.data.DataContext.get_current().enable_progress_bars = False
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    resources = ray.cluster_resources()
    unit = "GPU" if resources.get("GPU") else "CPU"
    rows = [{"position": i, "inputs": pickle.dumps(chunk)} for i, chunk in enumerate(chunks)]
    results = ray.data.from_items(rows, override_num_blocks=len(rows)).map(
        _Worker,
        fn_constructor_args=(model,),
        compute=ray.data.ActorPoolStrategy(size=max(1, min(len(rows), int(resources.get(unit, 1))))),
        max_restarts=_RESTARTS,
        max_task_retries=_RESTARTS,
        **{f"num_{unit.lower()}s": 1},
    )
    try:
        for row in results.iter_rows():
            output = pickle.loads(row["output"])
            if isinstance(output, InputError):
                raise output
            yield row["position"], output
    except (ray.exceptions.RayActorError, ray.exceptions.OutOfMemoryError):
        raise IncompleteError(
            "Ray's workers keep dying, most likely for lack of memory: each holds a copy of the model. Give them more, "
            "start Ray with fewer CPUs, or leave out --engine ray. What was read is kept."
        ) from None
