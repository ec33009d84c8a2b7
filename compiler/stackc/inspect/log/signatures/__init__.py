"""The lines by which known failures show. Where two fit a line, the first counts.

The wording is that of the programs' sources, which the pages of the codes name, and of libcudart
and glibc's loader in their binaries. That of torch, NVML, cuDNN and nvidia-container-cli is as
public reports quote it.
"""

from stackc import products
from stackc.inspect.log.signatures import build, own, program, runtime
from stackc.inspect.log.signatures.signature import UNEXPLAINED, Signature, Weight


def _vagueness(signature: Signature) -> int:
    return 2 if signature.code == UNEXPLAINED else int(signature.weight is Weight.END)


_OF_PRODUCTS = (
    each
    for product in products.of_kind("fabrics", "gpus", "components")
    for each in products.hook(product, "signatures.SIGNATURES") or ()
)
_OTHERS = (*runtime.SIGNATURES, *program.SIGNATURES, *build.SIGNATURES)
SIGNATURES = (
    *sorted((*own.SIGNATURES, *_OF_PRODUCTS, *_OTHERS), key=_vagueness),
    program.EXCEPTION,
)
