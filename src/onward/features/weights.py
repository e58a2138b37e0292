"""Public backbone weights: Onward's only download."""

import os
from pathlib import Path

from safetensors import SafetensorError
from safetensors.numpy import load_file

from onward.core.errors import OnwardError
from onward.core.types import Array

FILE = "model.safetensors"
FOLDER_VARIABLE = "ONWARD_BACKBONES"


def backbone_weights(repository: str) -> dict[str, Array]:
    """The weights of a Hugging Face repository, from the user's folder if one is named."""
    folder = os.environ.get(FOLDER_VARIABLE)
    path = Path(folder, repository, FILE) if folder else _download(repository)
    try:
        return load_file(path)
    except (OSError, SafetensorError) as error:
        raise OnwardError(f"{path}: can't read the weights of {repository}: {error}") from error


def _download(repository: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    # Looking in the cache first keeps every later run off the network.
    if isinstance(cached := try_to_load_from_cache(repository, FILE), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(repository, FILE))
    except Exception as error:  # The hub passes on its HTTP client's errors, of no common type.
        raise OnwardError(
            f"can't download {repository} from huggingface.co ({type(error).__name__}); save its "
            f"{FILE} as FOLDER/{repository}/{FILE} and set {FOLDER_VARIABLE}=FOLDER"
        ) from error
