"""Which GPUs get work, on described machines."""

import queue
import tempfile
import threading

import pytest

from tests.validation.processes import PATIENCE
from validation.backends.base import Host
from validation.backends.gpu import GpuBackend, choose_gpus, reserved
from validation.contract import Device, Settings, Stop
from validation.sandbox import Machine
from validation.sandbox.machine import Gpu


@pytest.fixture(autouse=True)
def _own_locks_and_variables(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    for name in ("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"):
        monkeypatch.delenv(name, raising=False)


def machine(*names, vendor="nvidia", uuid=None):
    found = (Gpu(name, "sm_90", uuid or f"uuid{n}", 100) for n, name in enumerate(names))
    return Machine("3.11", "2.11", None, vendor, tuple(found), None)


@pytest.mark.parametrize(
    ("visible", "workers", "expected"),
    [(None, None, ["0", "2"]), ("5, 3,GPU-ab", None, ["5", "GPU-ab"]), (None, 1, ["0"])],
)
def test_each_gpu_of_the_first_model_is_used(monkeypatch, visible, workers, expected):
    if visible:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    notes = []
    with Host(Settings(Device.GPU, workers=workers), notes.append) as host:
        host.machine, host.may_have_gpu = machine("H100", "T4", "H100"), True
        host.server = lambda **_: None
        devices = host.devices(GpuBackend.find(host))
    assert [device.variables for device in devices] == [{"CUDA_VISIBLE_DEVICES": each} for each in expected]
    assert len({id(device.lease) for device in devices}) == len(devices)
    assert len({id(device.builder) for device in devices}) == 1
    assert notes == [f"using {len(expected)} of 3 GPUs: H100"]


def test_amd_gpus_are_selected_under_both_names_and_may_share_a_uuid(monkeypatch):
    monkeypatch.setenv("HIP_VISIBLE_DEVICES", "4,6")
    choices = choose_gpus(machine("MI300X", "MI300X", vendor="amd", uuid="0"), None)
    assert choices[1].variables == {"HIP_VISIBLE_DEVICES": "6", "CUDA_VISIBLE_DEVICES": "6"}
    with reserved(choices, pytest.fail):
        pass


def test_a_waiting_run_holds_no_gpu_that_the_other_still_needs():
    first, second = choose_gpus(machine("H100", "H100"), None)
    events = queue.SimpleQueue()

    def other_run():
        with reserved([second, first], events.put):
            events.put("running")

    with reserved([first], pytest.fail):
        threading.Thread(target=other_run, daemon=True).start()
        assert events.get(timeout=PATIENCE).startswith("waiting")
        with reserved([second], pytest.fail):
            assert events.empty()
    assert events.get(timeout=PATIENCE) == "running"


def test_a_gpu_that_is_opened_after_the_run_has_ended_is_not_kept():
    backend = GpuBackend(machine("H100"), None)
    with Host(Settings(Device.GPU), print) as host:
        host.machine = machine("H100")
    with pytest.raises(Stop, match="has ended"):
        host.devices(backend)
    with reserved(choose_gpus(host.machine, None), pytest.fail):
        pass
