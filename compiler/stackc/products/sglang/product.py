"""SGLang."""

from stackc.products._server import SERVER_RULES, Server
from stackc.products.sglang.job import CACHES, LAUNCHERS


class Sglang(Server):
    title = "SGLang"
    summary = "The inference server's wheel, with the torch that its kernels were built for."
    rules = SERVER_RULES
    # The rows are from the METADATA of each release's wheel.
    launchers = LAUNCHERS
    caches = CACHES
    sources = ("https://github.com/sgl-project/sglang/blob/0001da81f7/python/pyproject.toml",)
