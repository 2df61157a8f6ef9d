"""Saying which extra to install when a job needs a package that is missing."""

from importlib.util import find_spec

from brfkit.errors import BrfkitError

_PACKAGES = {
    "dask": {"distributed": "distributed"},
    "demo": {"skimage": "scikit-image"},
    "label": {"flask": "flask", "waitress": "waitress"},
    "native": {"ziglang": "ziglang"},
    "reports": {"matplotlib": "matplotlib", "scipy": "scipy"},
    "video": {"av": "av"},
}
"""For each extra, its packages by the name under which they are imported."""


def require_extra(extra: str, job: str, error: type[BrfkitError] = BrfkitError) -> None:
    """Call this before the job begins, so that no work is lost. job: as in "A report"."""
    if missing := [own for module, own in _PACKAGES[extra].items() if not find_spec(module)]:
        raise error(f"{job} needs the extra `{extra}`. Run: pip install {' '.join(missing)}")
