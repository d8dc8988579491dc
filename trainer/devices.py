"""What this machine trains on best."""

import torch


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def has_bf16(device: torch.device) -> bool:
    """Whether bf16 is native. Where it is emulated, it is slower than fp32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return _has_avx512() and torch.cpu._is_avx512_bf16_supported()


def _has_avx512() -> bool:
    return torch.backends.cpu.get_cpu_capability() == "AVX512"
