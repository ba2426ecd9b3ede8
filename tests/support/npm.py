import subprocess
import tarfile
import tempfile
from pathlib import Path


def read_from_package(package, path):
    with tempfile.TemporaryDirectory() as folder:
        command = ["npm", "pack", "--silent", "--prefer-offline", package]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        with tarfile.open(next(Path(folder).glob("*.tgz")), "r|gz") as archive:
            member = next(member for member in archive if member.name == f"package/{path}")
            return archive.extractfile(member).read().decode()
