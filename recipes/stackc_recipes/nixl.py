"""Links that put NIXL's wheel on the image's UCX or verbs, in the place of its own copies."""

from stackc_recipes._pip import SITE

# auditwheel has given each copy a name of its own, so no search path can overrule it.
_LIBS = f"{SITE}/nixl_cu*.libs"
_LOAD = "python3 -c 'import ctypes, sys; ctypes.CDLL(sys.argv[1])'"


def link_ucx(prefix: str) -> list[str]:
    """UCX looks for its transports beside the name that it was loaded by."""
    link = f'ln -sf {prefix}/lib/$name.so.0 "$libs"/$name-*.so*'
    return _in_each_wheel(
        "libucp",
        f"for name in libucm libucp libucs libuct; do {link} || exit; done",
        f'rm -rf "$libs/ucx" && ln -s {prefix}/lib/ucx "$libs/ucx"',
        f'{_LOAD} "$libs"/../.nixl_cu*.mesonpy.libs/plugins/libplugin_UCX.so',
    )


def link_verbs(prefix: str | None) -> list[str]:
    """Without a prefix, the libraries are those that the loader's cache names."""
    cached = "$(ldconfig -p | awk -v so=$name.so.1 '$1 == so { print $NF; exit }')"
    library = f"{prefix}/lib/$name.so.1" if prefix else cached
    link = f'own={library} && \\\n            ln -sf "$own" "$libs"/$name-*.so*'
    return _in_each_wheel(
        "libibverbs",
        f"for name in libibverbs libmlx5; do \\\n            {link} || exit; done",
        f'{_LOAD} "$libs/ucx/libuct_ib.so.0.0.0"',
    )


def _in_each_wheel(library: str, *commands: str) -> list[str]:
    """Pass over a build without a copy of the library, as one from source is."""
    body = " && \\\n        ".join(commands)
    start = f'for libs in {_LIBS}; do \\\n        [ -e "$libs"/{library}-*.so* ] || continue;'
    return [f"{start} \\\n        {body} || exit; done"]
