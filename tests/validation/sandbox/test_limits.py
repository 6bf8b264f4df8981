import pytest

from tests.validation.sandbox.actor import DONE, attempt, evaluate
from validation.sandbox import ChildFailure, Ending, Limits

FILL_DISK = "for n in range(8): Path(f'{n}').write_bytes(os.urandom(2**19))"
EXCESSES = {
    "memory": (Limits(memory_gb=0.1), "kept = b'x' * 2**27", "0.1 GB of memory"),
    "memory of descendants": (
        Limits(memory_gb=0.1),
        "for _ in range(4): os.fork() or (b'x' * 2**25, signal.pause())",
        "0.1 GB of memory",
    ),
    "output": (Limits(output_mb=1), "os.write(2, b'x' * 2**21)", "printed more than 1 MB"),
    "processes": (Limits(processes=8), "for _ in range(12): os.fork() or signal.pause()", "than 8 processes"),
    "disk": (Limits(disk_gb=0.001), FILL_DISK, "0.001 GB of files"),
    "disk, deep down": (
        Limits(disk_gb=0.001),
        f"for _ in range(1200): os.mkdir('a'); os.chdir('a')\n{FILL_DISK}",
        "0.001 GB of files",
    ),
}


def failure_of(child, code):
    with pytest.raises(ChildFailure) as caught:
        attempt(child, code)
    return caught.value


@pytest.mark.parametrize("excess", EXCESSES)
def test_going_over_a_limit_ends_the_child_and_names_the_limit(spawn, excess):
    limits, code, words = EXCESSES[excess]
    failure = failure_of(spawn(limits), f"{code}\nsignal.pause()")
    assert failure.ending is Ending.OVER_LIMIT
    assert words in failure.message
    assert evaluate(spawn(), "1 + 1") == 2


def test_one_file_cannot_outgrow_the_disk_limit(spawn):
    assert attempt(spawn(Limits(disk_gb=0.001)), "open('big', 'wb').truncate(2**21)") == "EFBIG"


def test_processes_that_have_ended_do_not_count(spawn):
    child = spawn(Limits(processes=24))
    for _ in range(40):
        assert attempt(child, "subprocess.run('true &', shell=True, capture_output=True)") == DONE
        child.resume()  # any command makes the keeper look


def test_a_call_that_never_returns_times_out(spawn):
    child = spawn()
    with pytest.raises(ChildFailure) as caught:
        child.ask("attempt", timeout=0.2, code="while True: pass")
    assert caught.value.ending is Ending.TIMEOUT


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("ctypes.string_at(0)", "killed by SIGSEGV"),
        ("os.abort()", "killed by SIGABRT"),
        ("sys.exit()", "exited with code 0"),
        ("print('last words'); sys.exit(3)", "code 3 before it answered; its last output: last words"),
    ],
)
def test_a_death_is_explained(spawn, code, words):
    failure = failure_of(spawn(), code)
    assert failure.ending is Ending.DEATH
    assert words in failure.message


@pytest.mark.parametrize(
    "garbage",
    [
        "b'\\xff' * 64",
        "framed(b'not JSON')",
        "framed(b'\\xff\\xfe\\xfd')",
        "framed(b'[1]')",
        "framed(b'')",
        "framed(b'[' * 100_000)",
        "framed(b'9' * 100_000)",
    ],
)
def test_garbage_on_the_channel_ends_the_child(spawn, garbage):
    framed = "framed = lambda body: struct.pack('<I', len(body)) + body"
    failure = failure_of(spawn(), f"{framed}\nlink.channel.connection.sendall({garbage})")
    assert failure.ending is Ending.DEATH
    assert "wrote to the harness's channel" in failure.message


def test_half_a_message_times_out(spawn):
    code = "link.channel.connection.sendall(struct.pack('<I', 100) + b'{'); signal.pause()"
    with pytest.raises(ChildFailure) as caught:
        spawn().ask("attempt", timeout=0.2, code=code)
    assert caught.value.ending is Ending.TIMEOUT


def test_what_a_child_prints_is_not_an_answer(spawn):
    assert evaluate(spawn(), """print('{"result": 1}', flush=True) or 2""") == 2
