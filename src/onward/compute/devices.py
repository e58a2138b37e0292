"""Where a network runs."""

import torch

from onward.core.errors import OnwardError


def choose_device(name: str = "auto") -> torch.device:
    """`name` is cpu, cuda or mps; auto takes a GPU if there is one."""
    usable = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    choices = [device for device, found in usable.items() if found]
    if name not in ("auto", *choices):
        raise OnwardError(f"there is no device {name!r} here; use auto, {' or '.join(choices)}")
    return torch.device(choices[0] if name == "auto" else name)
