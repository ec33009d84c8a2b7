"""Time `stackc check` on a real root, beside libtree and cuobjdump over the same files.

See docs/benchmarks.md. To make a root with torch and vLLM, as root on Debian 12:

    mmdebstrap --variant=apt --include=python3,python3-venv,libgomp1 bookworm ROOT
    uv pip install --python /usr/bin/python3 vllm==0.19.1 \\
        --target ROOT/usr/local/lib/python3.11/dist-packages
"""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import click
from speed import Cost, measure

from stackc.detect.binary.elf import read_binary
from stackc.products.gpus.cuda.fatbin import FATBIN

HOST = "{stackc_host: 1, gpus: [H100], driver: 580.95.05, nics: none, runtime: enroot}\n"
_FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)


def elf_files(root: Path) -> Iterator[tuple[str, bool]]:
    """Yield each program and library, and whether it has GPU code."""
    for folder, _, names in os.walk(root):
        for path in (Path(folder, name) for name in names):
            is_regular = path.is_file() and not path.is_symlink()
            if is_regular and (".so" in path.name or path.stat().st_mode & 0o111):
                with path.open("rb") as file:
                    binary = read_binary(file, {FATBIN: lambda *_: {}})
                if binary.machine:
                    yield str(path), FATBIN in binary.sections


def peer(*calls: list[str]) -> float:
    """A library that is not found is an answer too, so only a signal counts as a failure."""
    start = time.perf_counter()
    for call in calls:
        done = subprocess.run(call, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        if done.returncode < 0:
            raise click.ClickException(f"{call} was killed")
    return time.perf_counter() - start


def program(name: str) -> str:
    if not (found := shutil.which(name)):
        raise click.ClickException(f"{name} is not on PATH")
    return found


def compare(root: Path, folder: Path) -> Iterator[tuple[str, Cost]]:
    """What a tool reads has been read just before, so that none waits for the disk."""
    files = dict(elf_files(root))
    # libtree knows no root, and so finds some of this machine's libraries.
    trees = [[program("libtree"), "-p", path] for path in files]
    lists = [[program("cuobjdump"), "-lelf", "-lptx", path] for path in files if files[path]]
    check = ["stackc", "check", f"dir:{root}", "--host", "host.yaml"]
    measure(folder, check)
    yield "`stackc check dir:ROOT`", measure(folder, check)
    yield f"`libtree -p`, {len(trees)} files", Cost(peer(*trees), 0)
    seconds = sum([peer(call), peer(call)][1] for call in lists)
    yield f"`cuobjdump -lelf -lptx`, {len(lists)} files", Cost(seconds, 0)


def read_twice(root: Path, folder: Path) -> Iterator[tuple[str, Cost]]:
    packing = [program("mksquashfs"), str(root), "a.sqsh", "-comp", "lz4", "-no-progress"]
    subprocess.run(packing, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    time.sleep(3)  # The digest of a file that has just changed is not kept.
    check, size = ["stackc", "check", "a.sqsh", "--host", "host.yaml"], (folder / "a.sqsh").stat()
    for which in ("first", "second"):
        yield f"a squashfs of {size.st_size / 1e9:.1f} GB, {which} read", measure(folder, check)


@click.command()
@click.argument("root", type=_FOLDER)
@click.option("--packed", type=_FOLDER, help="A smaller root to pack in TMPDIR, in place of ROOT.")
def main(root: Path, packed: Path | None) -> None:
    """Print the times as Markdown. The roots must pass `check` on an H100."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "host.yaml").write_text(HOST)
        os.environ["STACKC_CACHE"] = str(folder / "cache")
        click.echo("| What | Time | Peak memory | Load |\n|---|---|---|---|")
        for rows in (compare(root, folder), read_twice(packed or root, folder)):
            for name, cost in rows:
                memory = f"{cost.megabytes:.0f} MB" if cost.megabytes else ""
                click.echo(
                    f"| {name} | {cost.seconds:.1f} s | {memory} | {os.getloadavg()[0]:.1f} |"
                )


if __name__ == "__main__":
    main()
