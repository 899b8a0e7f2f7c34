import os
import signal

import pytest

import bnengine as bn
from bnengine.inference.recovery import simulated_data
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
