"""Running a program with a timeout."""

import os
import sys
import threading
import time

import psutil
import pytest

from review_loop.core.models.program import OutputTooLarge, ProgramRunner, ProgramTimeout

# It starts a child that sleeps, notes that child's id, and then does as it is told.
PARENT = """
import subprocess, sys, time
child = subprocess.Popen(["sleep", "300"], stdout=subprocess.DEVNULL, start_new_session=sys.argv[1] == "own-session")
open("id.part", "w").write(str(child.pid))
__import__("os").rename("id.part", "id")
time.sleep(float(sys.argv[2]))
"""


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_gone(id_file):
    try:
        return psutil.Process(int(id_file.read_text())).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_it_gives_the_output_the_exit_code_and_the_end_of_stderr(tmp_path):
    command = "cat; echo $WORD; pwd -P; seq 5000 >&2; exit 4"
    done = ProgramRunner(60).run(command, b"x" * 200_000, os.environ | {"WORD": "hi"}, tmp_path)
    assert (done.returncode, done.stdout) == (4, b"x" * 200_000 + f"hi\n{tmp_path.resolve()}\n".encode())
    assert (len(done.stderr), done.stderr[-5:]) == (4000, b"5000\n")


def test_a_list_of_arguments_does_not_go_through_a_shell():
    assert ProgramRunner(60).run(["echo", "$HOME; true"], b"", os.environ).stdout == b"$HOME; true\n"


@pytest.mark.parametrize("command", ["sleep 300", "exec >&-; sleep 300"])
def test_it_times_out_whether_or_not_the_output_has_ended(command):
    with pytest.raises(ProgramTimeout):
        ProgramRunner(0.2).run(command, b"", os.environ)


def test_output_over_the_limit_ends_the_program():
    assert ProgramRunner(60).run("printf 12345", b"", os.environ, max_output=5).stdout == b"12345"
    with pytest.raises(OutputTooLarge):
        ProgramRunner(60).run("yes", b"", os.environ, max_output=5)


def test_what_a_program_leaves_running_is_killed(tmp_path):
    done = ProgramRunner(60).run([sys.executable, "-c", PARENT, "same-group", "0"], b"", os.environ, tmp_path)
    assert done.returncode == 0
    wait_until(lambda: is_gone(tmp_path / "id"))


def test_closing_kills_even_a_child_in_its_own_session_and_refuses_more_programs(tmp_path):
    runner = ProgramRunner(600)
    closer = threading.Thread(target=lambda: (wait_until((tmp_path / "id").exists), runner.close()))
    closer.start()
    assert runner.run([sys.executable, "-c", PARENT, "own-session", "300"], b"", os.environ, tmp_path).returncode == -9
    closer.join()
    wait_until(lambda: is_gone(tmp_path / "id"))
    with pytest.raises(InterruptedError):
        runner.run("true", b"", os.environ)
