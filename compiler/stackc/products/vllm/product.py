"""vLLM."""

from stackc.products._server import SERVER_RULES, Server
from stackc.products.vllm.job import CACHES, LAUNCHERS


class Vllm(Server):
    title = "vLLM"
    summary = "The inference server's wheel, with the torch that it was built for."
    rules = SERVER_RULES
    # The rows are from the METADATA of each release's wheel.
    launchers = LAUNCHERS
    caches = CACHES
    sources = ("https://github.com/vllm-project/vllm/blob/001f19fa13/requirements/cuda.txt",)
