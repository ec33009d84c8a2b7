"""OpenPMIx, on the distribution's hwloc and libevent."""

import shlex
from collections.abc import Sequence

import hpccm.building_blocks as upstream

from stackc_recipes import _from_source as common
from stackc_recipes._download import UPSTREAM, Source
from stackc_recipes._parts import WORK_DIR


class pmix(common.SourceBlock):
    def __init__(
        self,
        *,
        version: str,
        source: Source = UPSTREAM,
        prefix: str = "/usr/local/pmix",
        configure: Sequence[str] = (),
        autogen: bool = False,
    ) -> None:
        options = [shlex.quote(option) for option in configure]
        block = upstream.pmix(version=version, prefix=prefix, wd=WORK_DIR, configure_opts=options)
        headers = common.HWLOC_HEADERS + common.LIBEVENT_HEADERS + common.ZLIB_HEADERS
        super().__init__(
            block[-1],
            source=source,
            prefix=prefix,
            variables=common.prefix_variables("PMIX_HOME", prefix),
            build_packages=headers + common.PYTHON,
            runtime_packages=common.HWLOC + common.LIBEVENT,
            autogen="./autogen.pl" if autogen else None,
        )
