"""The exporter of native libraries and WebAssembly."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

import attrs

from brfkit.exporters.native.interface import prefix_of
from brfkit.exporters.native.targets import choose_target
from brfkit.plugin import Detector, Exported, Exporter, ExportRequest

_COMPANIONS = ".h", ".lib", ".mjs", ".d.mts"


@attrs.frozen
class Native(Exporter):
    """The whole detector as machine code with a C header, or as WebAssembly with an ES module."""

    name = "native"
    suffix = ".so"
    other_suffixes = ".dylib", ".dll", ".a", ".wasm"

    def export(self, detector: Detector, min_size: float | None, max_size: float | None) -> bytes:
        request = ExportRequest(Path("model.wasm"), min_size, max_size)
        return self.export_files(detector, request).content

    def export_files(self, detector: Detector, request: ExportRequest) -> Exported:
        # Imported here, because they are slow to import and every command loads the plugins.
        from brfkit.exporters.native.building import Build
        from brfkit.exporters.native.checking import check

        name = Path(request.path.name)
        target = choose_target(name.suffix.lower(), request.target)
        sizes, prefix = (request.min_size, request.max_size), prefix_of(name.stem)
        # Windows cannot delete a library that the check has loaded.
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            build = Build(detector, sizes, prefix, target, Path(folder))
            verdict, path = check(build, detector, name.stem), build.link(detector, name)
            companions = {suffix: path.with_suffix(suffix) for suffix in _COMPANIONS}
            return Exported(
                path.read_bytes(),
                f"Built for {target}. {verdict}",
                {suffix: own.read_bytes() for suffix, own in companions.items() if own.exists()},
            )

    def recognises(self, content: bytes) -> bool:
        # Only the source files. A mark in a library would pass into the user's own, by linking.
        return bool(re.match(rb"/[*/] Written by brfkit \d", content))
