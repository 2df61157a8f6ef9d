import subprocess
import sys

from brfkit.builtins import register_parts
from brfkit.testing import parametrize_with_checks
from brfkit.verifiers.convnet import Convnet


@parametrize_with_checks(
    *(Convnet(examples=15_000) if part is Convnet else part() for part in register_parts())
)
def test_built_in_parts_conform(check):
    check()


def test_the_checks_import_without_pytest():
    code = "import sys; sys.modules['pytest'] = None; import brfkit.testing"
    subprocess.run([sys.executable, "-c", code], check=True)
