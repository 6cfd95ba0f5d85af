"""What the processor can do, and thinc's choice of a GPU, which our networks cannot follow."""

from functools import cache

from llvmlite.binding import get_host_cpu_features
from thinc.api import get_current_ops

from .errors import LowresError


@cache
def has_fast_bfloat16(device_type: str) -> bool:
    """Whether it is a CPU that multiplies 16-bit floats itself. Others are many times slower."""
    return device_type == "cpu" and get_host_cpu_features().get("avx512bf16", False)


def thinc_device() -> str:
    return get_current_ops().device_type


def require_cpu(device_type: str) -> None:
    if device_type != "cpu":
        raise LowresError(
            "The networks of spacy-lowres cannot learn on thinc's GPU, which `--gpu-id` and "
            "`spacy.require_gpu` choose. Leave that out, or freeze our components. To fit ours on "
            "a GPU, use `--extras.device cuda`."
        )
