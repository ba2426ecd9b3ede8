"""Makes the map from a repository's files. It needs no Django, database or model."""

from collections.abc import Mapping

from indexing.codemap.codebase import Codebase
from indexing.codemap.extractors.express import express_endpoints
from indexing.codemap.extractors.jvm import jvm_facts
from indexing.codemap.extractors.layout import layout_facts
from indexing.codemap.extractors.python_routes import python_endpoints
from indexing.codemap.extractors.python_tables import python_tables
from indexing.codemap.extractors.react import ui_facts
from indexing.codemap.extractors.schemas import prisma_tables, sql_tables
from indexing.codemap.extractors.toolchain import toolchain_facts
from indexing.codemap.maps import CodeMap

__all__ = ["VERSION", "CodeMap", "build_map"]

VERSION = 3  # Raise it when an extractor changes, so that cached maps are made again.

_FROM_CODE = (python_tables, prisma_tables, sql_tables, jvm_facts, python_endpoints, express_endpoints, ui_facts)


def build_map(files: Mapping[str, bytes]) -> CodeMap:
    codebase = Codebase(files)
    from_code = (fact for extract in _FROM_CODE for fact in extract(codebase))
    in_order = sorted(from_code, key=lambda fact: (fact.path, fact.line))
    return CodeMap((*toolchain_facts(codebase), *layout_facts(codebase), *in_order))
