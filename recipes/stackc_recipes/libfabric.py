"""libfabric from source. On AWS the EFA installer's build is the usual choice."""

import shlex
from collections.abc import Sequence

from hpccm.building_blocks import generic_autotools

from stackc_recipes._download import UPSTREAM, Source
from stackc_recipes._from_source import ATOMIC, NUMA, ONE_TIME_BUILD, SourceBlock, prefix_variables
from stackc_recipes._parts import WORK_DIR

_RELEASES = "https://github.com/ofiwg/libfabric/releases/download"


class libfabric(SourceBlock):
    """The build fails if one of `providers` cannot be built; others are built where they can be."""

    def __init__(
        self,
        *,
        version: str,
        source: Source = UPSTREAM,
        prefix: str = "/usr/local/libfabric",
        providers: Sequence[str] = (),
        cuda: str | None = None,
        gdrcopy: str | None = None,
        configure: Sequence[str] = (),
        autogen: bool = False,
    ) -> None:
        options = [
            "--disable-static",
            ONE_TIME_BUILD,
            *(f"--enable-{provider}" for provider in providers),
        ]
        if cuda:
            # Loaded at run time, so that the library also works where there is no driver.
            options += [f"--with-cuda={cuda}", "--enable-cuda-dlopen"]
        if cuda and gdrcopy:
            options += [f"--with-gdrcopy={gdrcopy}", "--enable-gdrcopy-dlopen"]
        generic = generic_autotools(
            url=f"{_RELEASES}/v{version}/libfabric-{version}.tar.bz2",
            prefix=prefix,
            wd=WORK_DIR,
            configure_opts=[*options, *map(shlex.quote, configure)],
        )
        super().__init__(
            generic,
            source=source,
            prefix=prefix,
            variables=prefix_variables("LIBFABRIC_HOME", prefix),
            runtime_packages=ATOMIC + NUMA,
            autogen="./autogen.sh" if autogen else None,
        )
