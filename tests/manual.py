"""Running the code blocks of the manual."""

import io
import re
import shlex
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
from PIL import Image

from tests.media.clips import write_clip

ROOT = Path(__file__).parents[1]


def follow(text, run):
    """Run each block in the working folder, and give all that they print."""
    printed = io.StringIO()
    for language, code in re.findall(r"```(\w+)\n(.*?)```", text, re.S):
        if language == "toml":
            Path(code.split()[1]).write_text(code)
        elif language == "python":
            with redirect_stdout(printed):
                exec(code, {})
        else:
            for line in code.splitlines():
                program, *arguments = shlex.split(line, comments=True)
                status, out, errors = run(*arguments)
                assert (program, status) == ("brfkit", 0), f"{line}\n{errors}"
                printed.write(out)
    return printed.getvalue()


def anchor_of(heading):
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def write_belt_clip(scenes):
    """Without loss, since the models have seen no compressed pictures."""
    frames = [np.asarray(Image.fromarray(scene.image).convert("RGB")) for scene in scenes]
    return write_clip(Path("belt.mp4"), frames, "png", "rgb24")
