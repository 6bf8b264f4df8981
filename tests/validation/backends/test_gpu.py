"""Which GPUs get work, on described machines."""

import queue
import tempfile
import threading

import pytest

from tests.validation.judging import job
from tests.validation.processes import PATIENCE
from validation.backends.base import Host
from validation.backends.gpu import GpuBackend, choose_gpus, reserved
from validation.contract import Device, Settings, Stop
from validation.sandbox import NO_GPUS, Machine, miopen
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


@pytest.mark.parametrize(
    ("vendor", "workers", "rows", "is_warned"),
    [("amd", None, 3, False), ("amd", 6, 3, False), ("amd", 7, 3, True), ("nvidia", 64, 16, False)],
)
def test_an_amd_gpu_gets_no_more_processes_than_it_has_slots(vendor, workers, rows, is_warned):
    notes = []
    with Host(Settings(Device.GPU, workers=workers), notes.append) as host:
        host.machine, host.may_have_gpu = machine("a GPU", "a GPU", vendor=vendor), True
        host.server = lambda **_: None
        assert host.devices(GpuBackend.find(host))[0].backend.rows_per_device == rows
    assert ["--workers 6" in note for note in notes] == [True] * is_warned


@pytest.mark.parametrize(
    ("vendor", "code", "variables", "has_longer"),
    [
        ("nvidia", "nn.Conv2d(1, 1, 3)", {"CUDA_DEVICE_MAX_CONNECTIONS": "1"}, False),
        ("amd", "x.relu()  # converts nothing", {"GPU_MAX_HW_QUEUES": "1"}, False),
        ("amd", "torch.cuda.Stream()", {}, False),
        ("amd", "nn.Conv2d(1, 1, 3)", {"GPU_MAX_HW_QUEUES": "1", miopen.WANTED: "1"}, True),
        ("amd", "F.batch_norm(x)", {"GPU_MAX_HW_QUEUES": "1", miopen.WANTED: "1"}, True),
    ],
)
def test_what_a_job_gets_from_each_vendor(vendor, code, variables, has_longer):
    backend, row = GpuBackend(machine("a GPU", vendor=vendor), None), job("swish_plain", reference_code=code)
    assert (backend.variables_for(row), backend.extra_seconds(row) > 0) == (variables, has_longer)


@pytest.mark.parametrize("variable", ["HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"])
def test_rocm_torch_sees_no_gpu_when_judging_on_the_cpu(monkeypatch, variable):
    torch = pytest.importorskip("torch")
    monkeypatch.setenv(variable, "0,1")
    monkeypatch.setattr(torch.version, "hip", "7.0")
    assert torch.cuda._parse_visible_devices() == [0, 1]
    for name, value in NO_GPUS.items():
        monkeypatch.setenv(name, value)
    assert torch.cuda._parse_visible_devices() == []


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
