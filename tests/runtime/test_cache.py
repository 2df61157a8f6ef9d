"""The cache of machine code, each compilation in a process of its own."""

import os
import subprocess
import sys

KERNEL = """
from brfkit.plugin import kernel
from helper import more

@kernel
def answer(value):
    return more(value)

print(answer(1), answer(0.5), len(answer.stats.cache_misses))
"""
HELPER = "from brfkit.plugin import inlined\n@inlined\ndef more(value):\n    return value + {}\n"


def test_code_is_used_again_only_if_it_is_whole_and_its_sources_are_unchanged(tmp_path):
    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "main.py"]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    (tmp_path / "main.py").write_text(KERNEL)
    (tmp_path / "helper.py").write_text(HELPER.format(1))
    assert run() == ["2", "1.5", "2"]
    first, second = (tmp_path / "cache").rglob("*.nbc")
    first.write_bytes(first.read_bytes()[:-100])
    assert run() == ["2", "1.5", "1"]
    (tmp_path / "helper.py").write_text(HELPER.format(2))
    assert run() == ["3", "2.5", "2"]
    second.write_bytes(b"")
    assert run() == ["3", "2.5", "1"]
