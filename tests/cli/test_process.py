"""Ctrl-C, closed pipes and narrow consoles, in processes of their own."""

import json
import shutil
import signal
import time

import cv2
import pytest

from tests.helpers import start
from tests.media.clips import numbered_frames, served, write_clip

KERNEL = """
import os, signal, sys, threading, time
import numpy as np
from brfkit.kernels.jit import kernel

@kernel
def slow(steps):
    total = np.zeros(1)
    for step in range(steps):
        total[0] += np.sin(step)
    return total, total + 1

def interrupt_soon():
    threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
"""


def test_a_kernel_raises_a_plain_keyboard_interrupt(tmp_path):
    (script := tmp_path / "script.py").write_text(
        KERNEL
        + """
for moment in "compiling", "running":
    try:
        interrupt_soon()
        slow(30_000_000)
    except KeyboardInterrupt:
        print(moment, len(slow.signatures), slow(1)[1])
print(signal.getsignal(signal.SIGINT) is signal.default_int_handler)
"""
    )
    out, err = start(script).communicate()
    assert (out.decode().splitlines(), err) == (["compiling 0 [1.]", "running 1 [1.]", "True"], b"")


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_does_not_wait_for_a_kernel(tmp_path, threads):
    (script := tmp_path / "script.py").write_text(
        KERNEL
        + f"""
from pathlib import Path
from brfkit.cli import commands, main
from brfkit.support.files import replacing
from brfkit.support.parallel import ordered_map

@commands.app.command
def endless():
    slow(1)
    with replacing(Path(sys.argv[1])):
        print(flush=True)
        list(ordered_map(slow, [10**11] * 2, {threads}))

main(["endless"])
"""
    )
    (tmp_path / "out").mkdir()
    (earlier := tmp_path / "out" / "model").write_text("earlier")
    with start(script, earlier) as process:
        process.stdout.readline()
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        try:
            assert process.communicate(timeout=5)[1] == b""
        finally:
            process.kill()
    assert (process.returncode, earlier.read_text()) == (130, "earlier")
    assert list(earlier.parent.iterdir()) == [earlier]


def test_ctrl_c_completes_the_files_of_a_live_run(files, tmp_path):
    content = write_clip(tmp_path / "a.ts", numbered_frames(100), "mpeg2video").read_bytes()
    results = tmp_path / "a.jsonl"
    with served(content * 10, seconds=30) as address:
        options = "-o", results, "--draw", tmp_path / "drawn"
        process = start("-m", "brfkit", "detect", files / "model.brf", address, *options)
        while process.poll() is None and not (results.exists() and results.stat().st_size > 300):
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.communicate()[1]
    lines = [json.loads(line) for line in results.read_text().splitlines()]
    (drawn,) = (tmp_path / "drawn").iterdir()
    assert (process.returncode, lines[-1]["image"]) == (130, address)
    assert cv2.VideoCapture(str(drawn)).get(cv2.CAP_PROP_FRAME_COUNT) >= len(lines)


def test_a_closed_stdout_is_no_error_to_show(files, tmp_path):
    process = start("-m", "brfkit", "inspect", files / "model.brf", "--json")
    process.stdout.close()
    assert process.communicate()[1] == b""


def test_a_narrow_console_gets_escapes(files, tmp_path):
    shutil.copy(files / "test" / "000.png", tmp_path / "猫.png")
    command = "-m", "brfkit", "detect", files / "model.brf", tmp_path
    process = start(*command, PYTHONIOENCODING="cp1252")
    assert b"\\u732b.png" in process.communicate()[0] and process.returncode == 0
