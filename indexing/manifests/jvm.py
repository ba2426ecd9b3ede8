import re
from typing import Any
from xml.etree import ElementTree

from indexing.manifests.manifest import Manifest, matches, package

_GRADLE_DEPENDENCY = re.compile(r"(\w*(implementation|api|only|processor)|classpath|id|kapt|maven\w*|url)\b", re.I)


def pom(text: str) -> Manifest:
    project = ElementTree.fromstring(text)

    def found(*paths: str) -> list[Any]:
        elements = (element for path in paths for element in project.iterfind(path))
        return [[(node.tag, (node.text or "").strip()) for node in element.iter()] for element in elements]

    properties = {each.tag.rpartition("}")[2]: each.text or "" for each in project.iterfind("{*}properties/*")}
    keys = ("java.version", "maven.compiler.release", "maven.compiler.source")
    declared = [package("java", properties[key]) for key in keys if properties.get(key, "")[:1].isdigit()]
    for each in (*project.iterfind("{*}parent"), *project.iterfind(".//{*}dependency")):
        version = each.findtext("{*}version", "").strip()
        version = properties.get(version[2:-1], "") if version.startswith("${") else version
        declared.append(package(each.findtext("{*}artifactId", "").strip(), version))
    versions = [row for row in properties.items() if "version" in row[0].lower()]
    plugins = (f".//{{*}}plugin/{{*}}{name}" for name in ("artifactId", "version"))
    return Manifest(
        declared,
        found("{*}parent", ".//{*}dependency", ".//{*}repository", *plugins) + versions,
        found("{*}build", "{*}profiles", "{*}modules") + [row for row in properties.items() if row not in versions],
    )


def gradle(text: str) -> Manifest:
    lines = [line for row in text.splitlines() if (line := row.strip()) and not line.startswith("//")]
    text = "\n".join(lines)
    javas = re.findall(r"(?:JavaLanguageVersion\.of\(|sourceCompatibility\s*=\s*\D{0,22})([\d._]+)", text)
    declared = [
        *(package("java", version.replace("_", ".")) for version in javas),
        *matches(r"""\bid[ (]["']([\w.-]+)["']\)? version ["']([\w.-]+)""", text),
        *matches(r'(kotlin)\("jvm"\) version "([\w.-]+)', text),
        *matches(r"""["'][\w.-]+:([\w.-]+)(?::(\d[\w.-]*)|:\$[^"']*)?["']""", text),
    ]
    rest = [line for line in lines if not _GRADLE_DEPENDENCY.match(line) and not re.match(r"version\b", line)]
    return Manifest(declared, [line for line in lines if _GRADLE_DEPENDENCY.match(line)], rest)
