"""Building a library: code for each level of its target, and a model's data to link with it."""

import os
import subprocess
import sys
from contextlib import ExitStack
from itertools import batched
from pathlib import Path
from tempfile import TemporaryFile, mkdtemp

from llvmlite import ir
from numba import cloudpickle

from brfkit.exporters.native.companions import companions
from brfkit.exporters.native.constants import data_of, data_variable
from brfkit.exporters.native.dispatch import dispatchers
from brfkit.exporters.native.exportable import Exportable, exportable
from brfkit.exporters.native.linking import assemble_x86, link, linker
from brfkit.exporters.native.machine_code import object_file, optimised
from brfkit.exporters.native.targets import Level, Target
from brfkit.plugin import Detector, ModelError, processor

type Job = tuple[Exportable, str, str, Target, Level]
"""The arguments of `translation.translate`."""


class Build:
    """The pipeline, compiled for one model's layout and one target. Files go into `folder`."""

    def __init__(
        self,
        detector: Detector,
        sizes: tuple[float | None, float | None],
        prefix: str,
        target: Target,
        folder: Path,
    ) -> None:
        linker()
        self.min_size, self.max_size = sizes
        self.target, self._prefix, self._folder = target, prefix, folder
        levels, own = target.processor.levels, self._exportable(detector)
        names = [f"{prefix}_level{number}" for number in range(len(levels))]
        names = names if len(levels) > 1 else [prefix]
        jobs = [
            (own, prefix, name, target, level) for name, level in zip(names, levels, strict=True)
        ]
        self._code = [self._compile(jobs)]
        if len(levels) > 1:
            self._code.append(assemble_x86(dispatchers(prefix, names, levels), target, folder))

    def link(self, detector: Detector, name: Path) -> Path:
        """The library, with its companions, in a new folder.

        `detector` may differ from the first in its real numbers and its arrays' values.
        """
        folder = Path(mkdtemp(dir=self._folder))
        objects = [folder / f"{number}.o" for number in range(len(self._code) + 1)]
        for path, content in zip(objects, [*self._code, self._data(detector)], strict=True):
            path.write_bytes(content)
        link(objects, self._prefix, self.target, path := folder / name.name)
        for suffix, content in companions(detector, path, self.target).items():
            path.with_suffix(suffix).write_bytes(content)
        return path

    def _exportable(self, detector: Detector) -> Exportable:
        return exportable(detector, self.min_size, self.max_size, self.target)

    def _compile(self, jobs: list[Job]) -> bytes:
        groups = batched(jobs, os.process_cpu_count() or 1, strict=False)
        codes = [code for group in groups for code in self._translate(group)]
        return object_file(codes, self.target)

    def _translate(self, jobs: tuple[Job, ...]) -> list[str]:
        """LLVM code for each job. They run side by side, and all stop if this process does."""
        folders = [Path(mkdtemp(dir=self._folder)) for _ in jobs]
        with ExitStack() as stack:
            processes = [_start(*pair, stack) for pair in zip(jobs, folders, strict=True)]
            for process, folder in zip(processes, folders, strict=True):
                if process.wait():
                    reason = (folder / "log").read_text(errors="replace")[-4000:]
                    raise ModelError(f"It could not be compiled for {self.target}:\n{reason}")
        return [(folder / "code.ll").read_text("utf-8") for folder in folders]

    def _data(self, detector: Detector) -> bytes:
        module = ir.Module("model")
        data = data_variable(module, self._prefix, data_of(self._exportable(detector))[0])
        code = optimised([module], self.target, self.target.processor.levels[-1], [], [data.name])
        return object_file([code], self.target)


def _start(job: Job, folder: Path, stack: ExitStack) -> subprocess.Popen[bytes]:
    *_, target, level = job
    settings = {
        processor.OTHER_PROCESSOR: f"{target.processor.architecture},{level.features}",
        "PYTHONPATH": os.pathsep.join(sys.path),
        "NUMBA_BOUNDSCHECK": "0",
    }
    command = sys.executable, "-P", "-m", f"{__package__}.translation", folder / "code.ll"
    with TemporaryFile() as request, (folder / "log").open("wb") as log:
        cloudpickle.dump(job, request)
        request.seek(0)
        process = subprocess.Popen(
            command, stdin=request, stdout=log, stderr=log, env=os.environ | settings
        )
    stack.enter_context(process)
    stack.callback(process.kill)
    return process
