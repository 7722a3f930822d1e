import os

import pytest

# The models here are tiny: a second thread only gets in the way of the other tests' processes.
os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "HF_HUB_OFFLINE": "1"}


def _tiny(name):
    @pytest.fixture(scope="session", name=f"tiny_{name}")
    def folder(tmp_path_factory):
        from tests import tiny

        return getattr(tiny, f"make_{name}")(tmp_path_factory.mktemp(name))

    return folder


tiny_bart, tiny_roberta, tiny_xlnet = map(_tiny, ("bart", "roberta", "xlnet"))


@pytest.fixture
def cpu():
    from runtime.hardware import choose_hardware
    from runtime.settings import HardwareSettings

    return choose_hardware(HardwareSettings(device="cpu", precision="fp32"))


@pytest.fixture
def cuda():
    import torch

    from runtime.hardware import choose_hardware

    if not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    return choose_hardware()
