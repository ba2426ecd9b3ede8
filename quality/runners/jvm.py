"""Maven and Gradle."""

import re
from pathlib import PurePosixPath

from quality.runners.programs import VERSION, Program, Runtime, register_programs
from quality.runners.project import DETECTORS, Detector, Project
from quality.runners.registry import Ecosystem, Runner, register
from quality.runners.suite import Suite
from quality.runners.surroundings import with_surroundings
from quality.runners.versions import find_runtime

JAVA = Program("java", "java|javac", package="openjdk", default="21", aliases=("openjdk", "jdk", "eclipse-temurin"))
MAVEN_PROGRAM = Program("maven", r"mvn|(?:\./|sh )mvnw", needs=("java",))
GRADLE_PROGRAM = Program("gradle", r"gradle|(?:\./|sh )gradlew", needs=("java",))
_RELEASE = re.compile(
    r"(?:<(?:java\.version|maven\.compiler\.(?:release|source)|release)>|JavaLanguageVersion\.of\(|jvmToolchain\("
    r"|sourceCompatibility\s*=\s*\D{0,22})(?:1[._])?(\d{1,3})"
)
JVM = Ecosystem(
    (".java", ".kt"),
    "pom.xml *.gradle *.gradle.kts gradle.lockfile *.versions.toml gradle-wrapper.properties",
    ".mvn/ mvnw gradlew gradle.properties buildSrc/ junit-platform.properties testng.xml "
    "**/META-INF/services/org.junit* **/java/org/junit/ **/java/junit/ **/java/org/opentest4j/",
)
MAVEN = Runner(
    "Maven",
    JVM,
    r"\bmvnw?\b",
    lambda files: [
        f"-Dtest={','.join(PurePosixPath(file).stem for file in files)}",
        "-Dsurefire.failIfNoSpecifiedTests=false",
    ],
)
GRADLE = Runner("Gradle", JVM, r"\bgradlew?\b")


def _runtimes(project: Project, build: str, tool: Program, wrapper: str) -> tuple[Runtime, ...]:
    """A wrapper would download its tool from outside any registry, so that version comes from conda-forge."""
    release = max(_RELEASE.findall(project.text(build)), key=int, default="8")
    pins = [(release, project.path(build))] if int(release) > 8 else []  # Newer compilers still build for 8.
    wrapped = re.findall(rf"distributionUrl=.*-({VERSION})-(?:bin|all)", project.text(wrapper))
    own = find_runtime(project, tool, [(version, project.path(wrapper)) for version in wrapped])
    return find_runtime(project, JAVA, pins, (f">={release}", "")), own


def _maven(project: Project) -> Suite:
    # Maven fetches its test provider only when tests run, so the set-up runs them.
    maven = "mvn -B -Dmaven.repo.local=$HOME/.m2/repository -Dmaven.test.failure.ignore"
    runtimes = _runtimes(project, "pom.xml", MAVEN_PROGRAM, ".mvn/wrapper/maven-wrapper.properties")
    reports = "**/target/surefire-reports/TEST-*.xml"
    suite = Suite(project.folder, MAVEN, f"{maven} test", f"{maven} -o test", reports, runtimes=runtimes)
    return with_surroundings(project, suite, project.text("pom.xml"))


def _gradle(project: Project) -> Suite:
    gradle, build = (
        "gradle --no-daemon --no-build-cache --continue",
        "build.gradle" + ".kts" * ("build.gradle" not in project),
    )
    setup, test = f"{gradle} testClasses && {{ {gradle} test || true; }}", f"{gradle} --offline test"
    runtimes = _runtimes(project, build, GRADLE_PROGRAM, "gradle/wrapper/gradle-wrapper.properties")
    suite = Suite(project.folder, GRADLE, setup, test, "**/build/test-results/test/*.xml", runtimes=runtimes)
    return with_surroundings(project, suite, project.text(build))


register_programs(JAVA, MAVEN_PROGRAM, GRADLE_PROGRAM)
register(JVM, MAVEN, GRADLE)
DETECTORS.append(Detector(("pom.xml",), _maven, takes_in_nested=True))
DETECTORS.append(
    Detector(
        ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"), _gradle, takes_in_nested=True
    )
)
