"""What the real builds of Python stacks share."""

import os
import zipfile
from pathlib import Path

from tests.support.engines import TOOLCHAIN

PYTHON_PACKAGES = (*TOOLCHAIN, "libgomp1", "python3.11-dev", "python3.11-venv", "python3-venv")


def make_wheel(folder, name, version, *, requires=(), source="", modules=None):
    """A stand-in wheel, in the layout of a simple index."""
    path = folder / name / f"{name}-{version}-py3-none-any.whl"
    path.parent.mkdir(parents=True, exist_ok=True)
    metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    metadata += [f"Requires-Dist: {requirement}" for requirement in requires]
    info = f"{name}-{version}.dist-info"
    files = {
        f"{name}/__init__.py": f"__version__ = {version!r}\n{source}",
        f"{info}/METADATA": "\n".join(metadata) + "\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files |= {f"{name}/{file}": text for file, text in (modules or {}).items()}
    files[f"{info}/RECORD"] = "".join(f"{file},,\n" for file in [*files, f"{info}/RECORD"])
    with zipfile.ZipFile(path, "w") as wheel:
        for file, text in files.items():
            wheel.writestr(file, text)


def make_torch(folder, version):
    make_wheel(folder, "torch", version, source="class version:\n    cuda = None\n")


def torch_index(web):
    """PyTorch's own index, unless the folders that pip is told to search have its CPU wheel."""
    for folder in os.environ.get("PIP_FIND_LINKS", "").split():
        for wheel in Path(folder).glob("torch-2.13.0+cpu-cp311-*.whl"):
            (web.root / "torch").mkdir()
            (web.root / "torch" / wheel.name).symlink_to(wheel)
            return web.url
    return "https://download.pytorch.org/whl/cpu"
