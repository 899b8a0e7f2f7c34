import os
import signal
import subprocess
import sys

import pytest

import bnengine as bn
from bnengine.inference.recovery import simulated_data
from bnengine.inference.stability.executors import connect
from bnengine.inference.truth import preset_truth

distributed = pytest.importorskip("distributed")


def test_a_cluster_gives_the_same_supports_even_when_it_loses_a_worker():
    data = simulated_data(preset_truth("Heart disease"), 200)
    result = bn.learn(data, bn.Constraints(max_parents=2))
    expected = {kind: bn.bootstrap(result, 60, kind).arc_table for kind in ("rows", "parametric")}
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        executor = client.get_executor()
        assert bn.bootstrap(result, 60, executor=executor).arc_table.equals(expected["rows"])

        doomed = list(client.run(os.getpid).values())[:1]

        def lose_a_worker(share, activity):
            if 0 < share < 1 and doomed:
                os.kill(doomed.pop(), signal.SIGTERM)

        found = bn.bootstrap(result, 60, "parametric", executor=executor, progress=lose_a_worker)
        assert not doomed
        assert found.arc_table.equals(expected["parametric"])


SCHEDULER_WITHOUT_BNENGINE = """
import sys
sys.modules["bnengine"] = None
from distributed import LocalCluster
cluster = LocalCluster(n_workers=0, host="127.0.0.1", protocol="tcp", dashboard_address=None,
    scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"}, silence_logs=100)
print(cluster.scheduler_address, flush=True)
sys.stdin.read()
"""


def test_a_scheduler_without_bnengine_is_refused_plainly():
    result = bn.learn(simulated_data(preset_truth("Heart disease"), 50))
    command = [sys.executable, "-c", SCHEDULER_WITHOUT_BNENGINE]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as other:
        address = other.stdout.readline().strip()
        with pytest.raises(bn.InputError, match="lacks bnengine"):
            connect(address)
        with distributed.Client(address) as client, pytest.raises(bn.InputError, match="Install"):
            bn.bootstrap(result, 2, executor=client.get_executor())
