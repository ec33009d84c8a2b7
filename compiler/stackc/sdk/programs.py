"""Copying the `programs` of a component of one's own out of its build."""

from collections.abc import Sequence

from stackc import shell
from stackc_recipes._parts import WHEELS, WORK_DIR

_SCRIPTS = '"$(python3 -c \'import sysconfig; print(sysconfig.get_path("scripts"))\')"'


def into_prefix(programs: Sequence[str], sources: str, built_in: str, prefix: str) -> list[str]:
    """Return the commands that copy each, with the libraries of the build that it loads.

    A name starts from the folder that it was built in, or else from the sources.
    """
    if not programs:
        return []
    # What has the program's name under libtool is a script that only works in the build's tree.
    places = ['"$(dirname $program)/.libs/${program##*/}"', '"$program"']
    places += [f'"{sources}/$program"'] * (built_in != sources)
    lines = [
        f"for program in {shell.join(programs)}; do",
        f'  for file in {" ".join(places)}; do [ ! -f "$file" ] || break; done;',
        f'  install -D -t {prefix}/bin "$file" || exit 1;',
        f'  for library in $(ldd "$file" 2>/dev/null | grep -o "{WORK_DIR}/[^ ]*"); do',
        f'    [ -e "{prefix}/lib/${{library##*/}}" ] ||',
        f'      install -D -t {prefix}/lib "$library" || exit 1;',
        "  done;",
        "done",
    ]
    return [f"cd {built_in}", " \\\n    ".join(lines)]


def beside_wheel(programs: Sequence[str], sources: str) -> list[str]:
    """Return the commands that keep each with the wheel of a pip build."""
    copy = f"cd {sources} && install -D -t {WHEELS}/programs {shell.join(programs)}"
    return [copy] if programs else []


def beside_python(programs: Sequence[str]) -> list[str]:
    """Return the commands that copy them from there to where pip puts a package's own."""
    return [f"install -D -t {_SCRIPTS} {WHEELS}/programs/*"] if programs else []
