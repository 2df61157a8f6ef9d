"""What verifiers need."""

from brfkit.model.layers import MAX_ACTIVATION, Convolution, Layer, Pooling
from brfkit.model.patch import Patch
from brfkit.model.stored_features import feature_named
from brfkit.model.verification import Network
from brfkit.training.networks.float_network import Block
from brfkit.training.networks.quantising import activation_units, integer_convolution
from brfkit.training.verifying.contract import Verifier, verifier_named
from brfkit.training.verifying.task import VerifierTask

__all__ = [
    "MAX_ACTIVATION",
    "Block",
    "Convolution",
    "Layer",
    "Network",
    "Patch",
    "Pooling",
    "Verifier",
    "VerifierTask",
    "activation_units",
    "feature_named",
    "integer_convolution",
    "verifier_named",
]
