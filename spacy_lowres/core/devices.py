"""thinc's choice of a GPU, which our networks cannot follow."""

from thinc.api import get_current_ops

from .errors import LowresError


def thinc_device() -> str:
    return get_current_ops().device_type


def require_cpu(device_type: str) -> None:
    if device_type != "cpu":
        raise LowresError(
            "The networks of spacy-lowres cannot learn on thinc's GPU, which `--gpu-id` and "
            "`spacy.require_gpu` choose. Leave that out, or freeze our components. To fit ours on "
            "a GPU, use `--extras.device cuda`."
        )
