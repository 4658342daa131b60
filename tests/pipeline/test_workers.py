import os
import socket
import subprocess
import sys

import numpy as np
import pytest
from distributed import LocalCluster

from skyfuse import cluster
from skyfuse.pipeline.extraction.cache import extract_corpus
from skyfuse.pipeline.extraction.views import extract_views
from skyfuse.pipeline.ingest.annotations import gather_labels
from skyfuse.pipeline.ingest.manifest import build_manifest
from skyfuse.pipeline.params import IngestSettings
from skyfuse.pipeline.workers import run_all
from skyfuse.sensors.front_ends import FeatureSettings
from skyfuse.vocabulary import SkyfuseError
from tools.simulated_corpus import simulate_corpus
from watching import PATIENCE_S

LOOPBACK = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}


@pytest.fixture(scope="module")
def scheduler():
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **LOOPBACK) as running:
        yield running.scheduler_address


@pytest.mark.parametrize("remote", [False, True])
def test_results_come_in_order_unless_an_item_raises(request, remote):
    weights, where = np.arange(3.0), request.getfixturevalue("scheduler") if remote else None

    def work(item):
        if item is None:
            raise KeyError("no such item")
        return (weights * item[1]).tolist(), os.getpid()

    # A tuple that starts with a function is what Dask's own graphs are made of.
    items = [(abs, -n) for n in range(40)]
    values, processes = zip(*run_all("", work, items, where), strict=True)
    assert list(values) == [[0, -n, -2 * n] for n in range(40)]
    assert os.getpid() not in processes
    with pytest.raises(KeyError, match="no such item"):
        run_all("", work, [*items, None], where)


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_TIMEOUT_S", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(SkyfuseError, match=f"cannot reach a Dask scheduler at {address}"):
            run_all("", str, [1], address)


def test_a_scheduler_without_workers_is_an_error(monkeypatch):
    monkeypatch.setattr(cluster, "WORKER_TIMEOUT_S", 0.2)
    with (
        LocalCluster(n_workers=0, **LOOPBACK) as empty,
        pytest.raises(SkyfuseError, match="has no workers"),
    ):
        run_all("", str, [1], empty.scheduler_address)


def test_extraction_on_a_cluster_gives_the_same_features(scheduler, tmp_path):
    data, labels = tmp_path / "data", ["background", "drone"]
    simulate_corpus(data, clips=1, seconds=2, sensors=["audio", "thermal"], labels=labels)
    (data / "downloads.csv").write_text("path,url,sha256\n")
    manifest = build_manifest(data, labels, IngestSettings(), tmp_path / "cache")
    known, stores = (manifest, gather_labels(manifest, data, labels, tmp_path)), []
    for name, address in (("local", None), ("remote", scheduler)):
        out = tmp_path / name
        folders = data, tmp_path / f"{name}-cache", out
        extract_corpus(*known, extract_views, FeatureSettings(), *folders, address)
        stores.append({path.name: path.read_bytes() for path in out.iterdir()})
    assert {"track.crops.npy", "sound.spectrogram.npy"} < stores[0].keys()
    assert stores[0] == stores[1]


def test_a_stage_ends_when_a_job_fails_while_others_wait():
    jobs = "run_all('', time.sleep, [-1] + [3600] * 50)"
    script = f"import time; from skyfuse.pipeline.workers import run_all; {jobs}"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=PATIENCE_S
    )
    assert done.returncode == 1
    assert "ValueError: sleep length must be non-negative" in done.stderr.splitlines()
