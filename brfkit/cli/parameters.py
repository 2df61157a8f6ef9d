"""The arguments that several commands take."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

Model = Annotated[Path, Parameter(help="A model file.")]
Output = Annotated[Path, Parameter(name=["--output", "-o"], help="The file to write.")]
Data = Annotated[
    tuple[Path, ...],
    Parameter(help="Annotation files, or folders with one data set each.", show_default=False),
]
Split = Annotated[str | None, Parameter(help="A split list or sub-folder of DATA.")]
Crops = Annotated[Path | None, Parameter(help="A folder of images that each show just the object.")]
Negatives = Annotated[
    tuple[Path, ...], Parameter(help="A folder of images without the object.", show_default=False)
]
Labels = Annotated[
    tuple[str, ...],
    Parameter(help="A class to use, which can be repeated; all by default.", show_default=False),
]
Overrides = Annotated[
    tuple[str, ...],
    Parameter(
        name="--set", help="An option of the spec, as in learner.bits=7.", show_default=False
    ),
]
SpecName = Annotated[str, Parameter(help="A preset's name, or a TOML file.")]
Seed = Annotated[int, Parameter(help="The same seed gives the same model.")]
Threads = Annotated[int | None, Parameter(help="Threads to use; by default every core, up to 8.")]
MinSize = Annotated[float | None, Parameter(help="The smallest object's shorter side, in pixels.")]
MaxSize = Annotated[float | None, Parameter(help="The largest object's shorter side, in pixels.")]
Json = Annotated[bool, Parameter(help="Print JSON.", show_default=False)]
Partial = Annotated[
    bool, Parameter(help="Some objects in DATA may be unlabelled.", show_default=False)
]
