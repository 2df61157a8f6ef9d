"""A verifier for brfkit on the first stages of a pretrained ResNet-18."""

from brfkit.plugin import Part, hookimpl
from brfkit_resnet_verifier.verifier import ResNet18

__all__ = ["ResNet18"]


@hookimpl
def register_parts() -> list[type[Part]]:
    return [ResNet18]
