import shlex
import sys
from pathlib import Path

from quality.sandbox.mirrors import find_mirrors
from quality.sandbox.proxy import RegistryProxy

WITH_PYTHON = [Path(sys.base_prefix)]


def carry_on():
    pass


def python(code):
    return shlex.join([str(Path(sys.executable).resolve()), "-c", code])


def registry_proxy(*allowed_hosts):
    return RegistryProxy(find_mirrors(), allowed_hosts)
