"""Without the torch extra, inference works and every feature that needs the extra names it."""

import sys

import pytest

import estampage
from estampage.cli import main
from estampage.extras import EXTRA_MODULES


@pytest.fixture(autouse=True)
def hide_extras(monkeypatch):
    for modules in EXTRA_MODULES.values():
        for module in modules:
            monkeypatch.setitem(sys.modules, module, None)


@pytest.mark.parametrize(
    ("arguments", "extra"),
    [
        ("train {labels}", "torch"),
        ("ablate study.yaml --store runs", "torch"),
        ("publish dra-net --to museum/steles --out built", "torch"),
        ("evaluate {labels} --store runs", "torch"),
        ("detect {images} --out results --device cuda", "torch"),
        ("detect {images} --out results --enhance-with weights.safetensors", "torch"),
        ("detect {images} --out results --ray 127.0.0.1:1", "ray"),
        ("evaluate {labels} --model rapidocr", "peers"),
    ],
)
def test_command_names_missing_extra(
    arguments, extra, bars_labels_path, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    paths = {"labels": bars_labels_path, "images": bars_labels_path.parent}
    assert main([argument.format(**paths) for argument in arguments.split()]) == 1
    assert f'pip install ".[{extra}]"' in capsys.readouterr().err


def test_auto_device_uses_cpu_on_gpu_machine_without_torch(monkeypatch, stele_path):
    monkeypatch.setattr("estampage.inference.runtimes.factory._has_nvidia_gpu", lambda: True)
    assert estampage.load(device="auto").detect(stele_path).regions
