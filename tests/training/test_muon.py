import copy

import pytest
import safetensors.torch
import torch
from torch import nn

from estampage.training.muon import Muon, orthogonalize_matrices
from estampage.training.recipe import ScheduleConfig
from estampage.training.state import TrainingState


def create_state():
    torch.manual_seed(0)
    network = nn.Sequential(nn.Linear(6, 8), nn.Linear(8, 8), nn.Linear(8, 8))
    state = TrainingState(network, ScheduleConfig(max_steps=10, optimizer="muon"))
    state.set_learning_rate_factor(1)
    return state


def take_step(state, scaler, *, loss_factor=1.0, unscale_first=False):
    inputs = torch.randn(32, 6, generator=torch.Generator().manual_seed(0))
    scaler.scale(loss_factor * state.network(inputs).square().mean()).backward()
    if unscale_first:
        scaler.unscale_(state.optimizer)
    scaler.step(state.optimizer)
    scaler.update()
    state.optimizer.zero_grad()


def copy_tensors(state):
    return copy.deepcopy((state.network.state_dict(), state.optimizer.state_dict()["state"]))


@pytest.mark.parametrize("unscale_first", [False, True])
def test_overflow_skips_step_and_training_continues(unscale_first):
    state, scaler = create_state(), torch.amp.GradScaler("cpu", init_scale=1024)
    take_step(state, scaler, unscale_first=unscale_first)
    expected_tensors = copy_tensors(state)
    take_step(state, scaler, loss_factor=1e38, unscale_first=unscale_first)
    assert scaler.get_scale() == 512
    torch.testing.assert_close(copy_tensors(state), expected_tensors, rtol=0, atol=0)

    take_step(state, scaler, unscale_first=unscale_first)
    unscaled_state = create_state()
    for _ in range(2):
        take_step(unscaled_state, torch.amp.GradScaler("cpu", enabled=False))
    torch.testing.assert_close(copy_tensors(state), copy_tensors(unscaled_state))


@pytest.mark.parametrize("shape", [(8, 40), (40, 8)])
def test_orthogonalized_matrices_have_singular_values_near_one(shape):
    torch.manual_seed(0)
    matrices = torch.randn(3, *shape) * torch.tensor([1e-4, 1, 1e4])[:, None, None]
    singular_values = torch.linalg.svdvals(orthogonalize_matrices(matrices))
    assert singular_values == pytest.approx(0.95, abs=0.35)


def test_batched_update_equals_separate_updates():
    torch.manual_seed(0)
    kernels = [torch.randn(4, 3, 3, 3).to(memory_format=torch.channels_last) for _ in range(3)]
    batched, separate = ([nn.Parameter(kernel.clone()) for kernel in kernels] for _ in range(2))
    optimizers = [
        Muon([{"params": parameters, "orthogonal": True}], lr=0.1)
        for parameters in (batched, *([parameter] for parameter in separate))
    ]
    for _ in range(3):
        for first, second in zip(batched, separate, strict=True):
            first.grad = torch.randn_like(first)
            second.grad = first.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    torch.testing.assert_close(batched, separate)
    assert not torch.allclose(batched[0], kernels[0], atol=0.01)


def test_state_with_per_parameter_momentum_is_restored(tmp_path):
    """Version 0.4.1 stored `step` and `exp_avg` under each Muon parameter's index."""
    state = create_state()
    state.save(tmp_path / "state.safetensors")
    tensors = safetensors.torch.load((tmp_path / "state.safetensors").read_bytes())
    tensors |= {"1/step": torch.zeros(()), "1/exp_avg": torch.ones(8, 8)}
    safetensors.torch.save_file(tensors, tmp_path / "state.safetensors")
    state.restore(tmp_path / "state.safetensors")
    take_step(state, torch.amp.GradScaler("cpu", enabled=False), loss_factor=0)
    momenta = [state.optimizer.state[layer.weight]["exp_avg"] for layer in state.network[1:]]
    torch.testing.assert_close(momenta, [torch.full((8, 8), 0.95), torch.zeros(8, 8)])
