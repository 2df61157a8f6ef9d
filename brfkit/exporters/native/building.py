"""Building a library: code for each level of its target, and a model's data to link with it."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import mkdtemp

from llvmlite import ir
from numba import cloudpickle

from brfkit.exporters.native.companions import companions
from brfkit.exporters.native.constants import data_of, data_variable
from brfkit.exporters.native.dispatch import dispatchers
from brfkit.exporters.native.exportable import Exportable, exportable
from brfkit.exporters.native.linking import assemble_x86, link, linker
from brfkit.exporters.native.machine_code import object_file
from brfkit.exporters.native.targets import Level, Target
from brfkit.plugin import Detector, ModelError, processor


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
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            self._code = list(pool.map(self._translate, [own] * len(levels), names, levels))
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

    def _translate(self, own: Exportable, name: str, level: Level) -> bytes:
        settings = {
            processor.OTHER_PROCESSOR: f"{self.target.processor.architecture},{level.features}",
            "PYTHONPATH": os.pathsep.join(sys.path),
            "NUMBA_BOUNDSCHECK": "0",
        }
        output = Path(mkdtemp(dir=self._folder), "code.o")
        result = subprocess.run(
            [sys.executable, "-P", "-m", f"{__package__}.translation", output],
            input=cloudpickle.dumps((own, self._prefix, name, self.target, level)),
            env=os.environ | settings,
            capture_output=True,
        )
        if result.returncode:
            reason = result.stderr.decode(errors="replace")[-4000:]
            raise ModelError(f"The model could not be compiled for {self.target}:\n{reason}")
        return output.read_bytes()

    def _data(self, detector: Detector) -> bytes:
        module = ir.Module("model")
        data = data_variable(module, self._prefix, data_of(self._exportable(detector))[0])
        return object_file([module], self.target, self.target.processor.levels[-1], [], [data.name])
