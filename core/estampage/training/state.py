"""The resumable state of a training run, stored in one safetensors file.

Tensor keys have the form `SECTION/NAME`. The sections are `network`, `average` (the EMA weights),
`run` (the counters) and one per parameter index, for the optimizer's state.
"""

import copy
from collections import defaultdict
from itertools import groupby
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn

from estampage.files import write_atomically
from estampage.training.muon import Muon
from estampage.training.recipe import ScheduleConfig

MAX_EMA_DECAY = 0.998
# Of the layers that predict a deformable convolution's offsets. At the backbone's full learning
# rate, offsets span half the feature map within 100 steps, and the modulation saturates.
OFFSET_RATE_FACTOR = 0.1


class TrainingState:
    """A network, the exponential moving average (EMA) of its weights, its optimizer and counters.

    Args:
        network: The network to train, already on its device.
        schedule: Selects the optimizer, learning rates and weight decay.
    """

    def __init__(self, network: nn.Module, schedule: ScheduleConfig) -> None:
        self.network = network
        self.ema_network = copy.deepcopy(network).eval()
        optimizer_class = Muon if schedule.optimizer == "muon" else torch.optim.AdamW
        self.optimizer = optimizer_class(_build_parameter_groups(network, schedule), fused=True)
        self.step_count = 0
        self.elapsed_seconds = 0.0

    def set_learning_rate_factor(self, factor: float) -> None:
        """Set every parameter group's learning rate to `factor` times its peak rate."""
        for group in self.optimizer.param_groups:
            group["lr"] = factor * group["peak_rate"]

    def update_ema(self) -> None:
        """Move the EMA toward the current weights. The decay rises from 0 to `MAX_EMA_DECAY`."""
        decay = min(MAX_EMA_DECAY, self.step_count / (self.step_count + 9))
        ema_tensors, tensors = map(_list_float_tensors, (self.ema_network, self.network))
        torch._foreach_lerp_(ema_tensors, tensors, 1 - decay)

    def has_finite_weights(self) -> bool:
        """Return whether every parameter and buffer of the network is finite."""
        return all(tensor.isfinite().all() for tensor in _list_float_tensors(self.network))

    def save(self, *paths: Path) -> None:
        """Write the state atomically to each of `paths`, in order."""
        sections = {
            "network": self.network.state_dict(),
            "average": self.ema_network.state_dict(),
            "run": {
                "steps": torch.tensor(self.step_count),
                "seconds": torch.tensor(self.elapsed_seconds),
            },
            **self.optimizer.state_dict()["state"],
        }
        tensors = {
            f"{section_name}/{name}": tensor.contiguous()
            for section_name, section in sections.items()
            for name, tensor in section.items()
        }
        encoded = safetensors.torch.save(tensors)
        for path in paths:
            write_atomically(path, encoded)

    def restore(self, path: Path) -> None:
        """Load the state that `save` wrote to `path` for the same network and schedule."""
        sections: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for key, tensor in safetensors.torch.load(path.read_bytes()).items():
            section_name, name = key.split("/")
            sections[section_name][name] = tensor
        self.network.load_state_dict(sections.pop("network"))
        self.ema_network.load_state_dict(sections.pop("average"))
        counters = sections.pop("run")
        self.step_count = int(counters["steps"])
        self.elapsed_seconds = float(counters["seconds"])
        optimizer_state = {int(index): section for index, section in sections.items()}
        self.optimizer.load_state_dict({**self.optimizer.state_dict(), "state": optimizer_state})
        # The fused optimizer assumes, without checking, that a moment has its parameter's strides.
        for parameter, moments in self.optimizer.state.items():
            for name in moments.keys() & {"exp_avg", "exp_avg_sq"}:
                moments[name] = torch.empty_like(parameter).copy_(moments[name])


def _list_float_tensors(network: nn.Module) -> list[Tensor]:
    return [tensor for tensor in network.state_dict().values() if tensor.is_floating_point()]


def _build_parameter_groups(
    network: nn.Module, schedule: ScheduleConfig
) -> list[dict[str, object]]:
    """Group parameters by peak learning rate, weight decay and whether Muon updates them."""
    groups = defaultdict(list)
    for name, parameter in network.named_parameters():
        rate_factor = schedule.backbone_rate_factor if name.startswith("backbone.") else 1
        if name.startswith("classifier."):
            rate_factor = schedule.classifier_rate_factor
        weight_decay = schedule.weight_decay if parameter.ndim > 1 else 0
        is_hidden_weight = parameter.ndim > 1 and not name.startswith("classifier.")
        uses_muon = schedule.optimizer == "muon" and is_hidden_weight
        groups[rate_factor * schedule.learning_rate, weight_decay, uses_muon].append(
            (name, parameter)
        )
    # `groupby` keeps the parameters' order, by which a saved optimizer state refers to them.
    return [
        {
            "params": [parameter for _, parameter in run],
            "peak_rate": peak_rate * (OFFSET_RATE_FACTOR if predicts_offsets else 1),
            "weight_decay": weight_decay,
            "orthogonal": uses_muon,
        }
        for (peak_rate, weight_decay, uses_muon), named_parameters in groups.items()
        for predicts_offsets, run in groupby(named_parameters, lambda item: ".offsets." in item[0])
    ]
