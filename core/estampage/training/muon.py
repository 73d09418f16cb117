"""The Muon optimizer: momentum with orthogonalized updates.

It needs fewer steps than Adam to train a network from scratch.
"""

from collections import defaultdict

import torch
from torch import Tensor

MOMENTUM = 0.95
ADAM_UPDATE_RMS = 0.2  # Muon's updates are scaled to this, so that one learning rate serves both
NEWTON_SCHULZ_COEFFICIENTS = (3.4445, -4.775, 2.0315)  # of x, x^3 and x^5
NEWTON_SCHULZ_ITERATION_COUNT = 5


class Muon(torch.optim.AdamW):
    """Applies Muon to the parameter groups whose `orthogonal` is true, and AdamW to the rest.

    Parameters of equal shape are updated as one batch, and a step has no host-device
    synchronization. Like fused AdamW, it follows `GradScaler`'s protocol: gradients are divided by
    the attribute `grad_scale`, and nothing changes if the attribute `found_inf` is nonzero.
    """

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        """Update all parameters that have a gradient. `closure` is not supported."""
        for group in self.param_groups:
            if not group["orthogonal"]:
                continue
            parameters_by_shape = defaultdict(list)
            for parameter in group["params"]:
                if parameter.grad is not None:
                    parameters_by_shape[parameter.shape].append(parameter)
            for parameters in parameters_by_shape.values():
                self._update_parameters(parameters, group["lr"], group["weight_decay"])
        super().step()

    def _update_parameters(
        self, parameters: list[Tensor], learning_rate: float, weight_decay: float
    ) -> None:
        """Apply Muon to `parameters`, which have equal shapes, and clear their gradients."""
        gradients = torch.stack([parameter.grad for parameter in parameters])  # type: ignore[misc]
        for parameter in parameters:
            parameter.grad = None  # so that AdamW skips this parameter
            if not (state := self.state[parameter]):
                state.update(step=torch.zeros(()), exp_avg=torch.zeros_like(parameter))
        if (gradient_scale := getattr(self, "grad_scale", None)) is not None:
            gradients /= gradient_scale
        # An overflow is masked out, because a branch on it would synchronize with the device.
        is_finite = getattr(self, "found_inf", gradients.new_zeros(())) == 0
        gradients = gradients.where(is_finite, 0)

        stored_momenta = [self.state[parameter]["exp_avg"] for parameter in parameters]
        momenta = torch.stack(stored_momenta).lerp_(gradients, (1 - MOMENTUM) * is_finite)
        torch._foreach_copy_(stored_momenta, momenta.unbind())
        directions = orthogonalize_matrices(gradients.lerp_(momenta, MOMENTUM).flatten(2))
        update_scale = ADAM_UPDATE_RMS * max(directions.shape[1:]) ** 0.5
        weights = torch.stack(parameters)
        updates = update_scale * directions.reshape(weights.shape) + weight_decay * weights
        torch._foreach_copy_(parameters, (weights - learning_rate * is_finite * updates).unbind())


def orthogonalize_matrices(matrices: Tensor) -> Tensor:
    """Move the singular values of each matrix toward 1, by Newton-Schulz iteration.

    PyTorch's implementation of Muon does this in bfloat16, which most CPUs only emulate.

    Args:
        matrices: Shape (count, rows, columns).

    Returns:
        The same shape. A singular value above 1% of its matrix's norm ends in [0.6, 1.3].
    """
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalize_matrices(matrices.mT).mT
    linear, cubic, quintic = NEWTON_SCHULZ_COEFFICIENTS
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(NEWTON_SCHULZ_ITERATION_COUNT):
        gram = matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=linear)
    return matrices
