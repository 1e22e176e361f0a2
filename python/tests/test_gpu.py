"""The GPU as users meet it: through the package and the command, with no driver, and after a fork.

Each test has processes of its own, as a process that has loaded the driver is never the same again.
"""

import json
import os
import signal
import subprocess
import sys
import textwrap

import numpy as np
import pytest
from numpy.testing import assert_allclose

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it needs Vulkan's loader, /proc or fork")
# The loader finds no driver, and none of the layers that come with them.
NO_DRIVER = {"VK_DRIVER_FILES": "/none", "VK_ICD_FILENAMES": "/none"}
PRELUDE = """
import logging, os, sys, numpy as np, mercer
logging.basicConfig(level=logging.INFO, stream=sys.stdout, format="%(message)s")
rng = np.random.default_rng(0)
small = [rng.normal(size=(30, 2)) * (1 + i % 2) for i in range(12)]
labels = np.arange(12) % 2
def gram(bags, device):
    return mercer.gram(bags, embedding="mean:gamma=0.5:error=0", kernel="linear", scale="none", device=device)
def large():
    return list(rng.normal(size=(8, 20_000, 2)))
"""


def python(code, **environment):
    line = [sys.executable, "-c", PRELUDE + textwrap.dedent(code)]
    done = subprocess.run(line, capture_output=True, text=True, timeout=240, env=os.environ | environment)
    assert done.returncode == 0, done.stderr
    return done.stdout


def command(*arguments, **environment):
    line = [sys.executable, "-m", "mercer", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, timeout=240, env=os.environ | environment)


@pytest.fixture(scope="module")
def cells(tmp_path_factory):
    rng = np.random.default_rng(0)
    rows = [f"p{i},{'ab'[i % 2]},{x},{y}" for i in range(24) for x, y in rng.normal(0, 1 + i % 2, (25 + i, 2))]
    path = tmp_path_factory.mktemp("gpu") / "cells.csv"
    path.write_text("\n".join(["id,label,x,y", *rows]) + "\n")
    return path


@pytest.fixture(scope="module")
def adapter(cells):
    """The name of the adapter that `--device gpu` takes."""
    done = command("gram", cells, "--device", "gpu", "--json")
    if "no GPU was found" in done.stderr and "MERCER_REQUIRE_GPU" not in os.environ:
        pytest.skip("there is no GPU adapter")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["device"]


def test_the_command_names_the_adapter_and_matches_double_precision(cells, adapter):
    exact = json.loads(command("gram", cells, "--device", "cpu", "--precision", "double", "--json").stdout)
    for limit in ({}, {"MERCER_GPU_BUFFER_BYTES": "4096"}):
        on_gpu = json.loads(command("gram", cells, "--device", "gpu", "--json", **limit).stdout)
        assert on_gpu["device"] == adapter != exact["device"] == "cpu"
        assert_allclose(on_gpu["gram"], exact["gram"], atol=1e-5)


def test_both_devices_choose_one_model_and_predict_with_the_others(cells, adapter, tmp_path):
    fits = {}
    predictions = set()
    for device, other in (("cpu", "gpu"), ("gpu", "cpu")):
        fits[device] = json.loads(command("fit", cells, "-o", tmp_path / device, "--device", device, "--json").stdout)
        predicted = command("predict", tmp_path / device, cells, "--device", other)
        assert predicted.returncode == 0, predicted.stderr
        predictions.add(predicted.stdout)
    assert (fits["cpu"]["device"], fits["gpu"]["device"]) == ("cpu", adapter)
    for choice in ("embedding", "kernel", "learner"):
        assert fits["cpu"][choice] == fits["gpu"][choice]
    assert len(predictions) == 1


def test_an_estimator_names_the_adapter(adapter):
    assert python("print(mercer.SVC(device='gpu').fit(small, labels).device_)").splitlines()[-1] == adapter


@linux_only
def test_auto_does_not_load_the_driver_for_a_small_fit(adapter):
    code = """
        for device in ("auto", "gpu"):
            mercer.Classifier(device=device).fit(small, labels)
            print("loaded:", "libvulkan" in open("/proc/self/maps").read())
    """
    assert [line for line in python(code).splitlines() if "loaded:" in line] == ["loaded: False", "loaded: True"]


@linux_only
def test_with_no_driver_gpu_fails_clearly(cells, tmp_path):
    done = command("fit", cells, "-o", tmp_path / "model", "--device", "gpu", **NO_DRIVER)
    assert done.returncode == 2
    assert "no GPU was found; install a Vulkan, Metal or DirectX 12 driver, or use --device cpu" in done.stderr
    assert str(cells) not in done.stderr
    assert not (tmp_path / "model").exists()


@linux_only
def test_with_no_driver_auto_says_so_and_uses_the_cpu():
    # Two independent normal points have a mean kernel of 1 / (1 + 4·gamma) in two dimensions.
    said = python("assert abs(gram(large(), 'auto') - 1 / 3).max() < 0.01", **NO_DRIVER)
    assert said.count("no GPU was found, so the work runs on the CPU") == 1


@linux_only
def test_a_forked_child_does_not_hang(adapter):
    code = """
        before = gram(small, "gpu")
        sys.stdout.flush()
        if os.fork() == 0:
            try:
                gram(small, "gpu")
            except ValueError as error:
                print(error)
            assert abs(gram(large(), "auto") - 1 / 3).max() < 0.01
            sys.exit(0)
        assert os.wait()[1] == 0
        assert (gram(small, "gpu") == before).all()
    """
    said = python(code)
    assert 'start workers with `spawn` or `forkserver`, or use device="cpu"' in said
    assert "a forked process cannot use its parent's GPU driver, so the work runs on the CPU" in said


@linux_only
def test_ctrl_c_ends_work_on_the_gpu_and_leaves_it_usable(adapter):
    # The job is 10¹⁴ pairs, which would take minutes on the fastest card.
    code = f"""
        import signal
        from mercer import _session
        signal.signal(signal.SIGINT, signal.default_int_handler)
        before = gram(small, "gpu")
        def interrupt(self, stage, fraction):
            if stage == "comparing examples":
                os.kill(os.getpid(), {int(signal.SIGINT)})
        progress, _session.Listener.progress = _session.Listener.progress, interrupt
        try:
            gram(list(rng.normal(size=(14, 1_000_000, 2))), "gpu")
        except KeyboardInterrupt:
            print("stopped")
        _session.Listener.progress = progress
        assert (gram(small, "gpu") == before).all()
    """
    assert "stopped" in python(code)
