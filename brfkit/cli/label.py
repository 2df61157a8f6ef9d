"""The command that opens the labelling page."""

import threading
import webbrowser
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from brfkit.support.extras import require_extra


def label_folder(
    folder: Annotated[Path, Parameter(help="A folder of images, with or without labels.")],
    /,
    *,
    port: Annotated[int, Parameter(help="The port on this machine; 0 is any that is free.")] = 0,
    no_browser: Annotated[bool, Parameter(help="Only print the page's address.")] = False,
) -> None:
    """Label images in a web page that learns from your boxes and proposes the rest."""
    require_extra("label", "Labelling")
    from brfkit.cli.console import note
    from brfkit.datasets.layout import CORRECTIONS
    from brfkit.labelling.background import Background
    from brfkit.labelling.server import serving
    from brfkit.labelling.session import Session

    background = Background(Session(folder))
    with serving(background, port) as address:
        print(address, flush=True)
        note(f"Open that address. Labels are saved in {folder / CORRECTIONS} as you work.")
        note("Press Ctrl-C to stop.")
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        background.run()
