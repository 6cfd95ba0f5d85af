"""Find Java and the MaltParser jar. Only the environment names them, never a config or a model."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from ..core.errors import LowresError

JAR_VARIABLE = "SPACY_LOWRES_MALT_JAR"
_WHERE = (
    "Get MaltParser 1.9 from maltparser.org or Maven Central (org.maltparser:maltparser), keep "
    f"its libraries (log4j, liblinear) in a folder `lib` beside the jar, and set {JAR_VARIABLE} "
    "to the jar's path. A MaltParser model holds serialised Java: run only those that you trust."
)
_JVM_FLAGS = (
    # Seven virtual machines share the cores, so each does without collector threads.
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    # The file of performance data would be left behind when Java is killed.
    "-XX:-UsePerfData",
    # Deserialise only the classes that a model needs.
    "-Djdk.serialFilter=org.maltparser.**;de.bwaldvogel.liblinear.*;libsvm.*;java.lang.*;!*",
)
_START_TIMEOUT = 120
_LINES_SHOWN = 8


class MaltError(LowresError):
    """MaltParser is missing, failed or gave no usable answer."""


def malt_command() -> tuple[str, ...]:
    """Return the command that starts MaltParser, after checking that it works."""
    jar = os.environ.get(JAR_VARIABLE)
    if not jar:
        raise MaltError(f"A member of the parser needs MaltParser, which is not set up. {_WHERE}")
    if not Path(jar).is_file():
        raise MaltError(f"{JAR_VARIABLE} is {jar}, which is not a file. {_WHERE}")
    home = os.environ.get("JAVA_HOME")
    java = (home and shutil.which("java", path=Path(home, "bin"))) or shutil.which("java")
    if not java:
        raise MaltError(
            "MaltParser (maltparser.org, Maven Central) needs Java, which is neither under "
            "JAVA_HOME nor on the PATH. Install Java 8 or later, for example from adoptium.net."
        )
    return _checked_command(Path(java).absolute(), Path(jar).resolve())


@cache
def _checked_command(java: Path, jar: Path) -> tuple[str, ...]:
    # Not `-jar`, which finds the libraries only under the names that maltparser.org gives them.
    classes = os.pathsep.join([str(jar), str(jar.parent / "lib" / "*")])
    command = (str(java), *_JVM_FLAGS, "-cp", classes, "org.maltparser.Malt")
    try:
        run([*command, "-h"], f"start from {jar}", timeout=_START_TIMEOUT)
    except MaltError as error:
        raise MaltError(f"{error}\n{_WHERE}") from None
    return command


def run(command: Sequence[str], task: str, *, timeout: float) -> None:
    """Run MaltParser to its end. `task` completes "MaltParser failed to"."""
    try:
        result = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        raise MaltError(f"MaltParser failed to {task} within {timeout:g} seconds.") from None
    if result.returncode:
        raise MaltError(f"MaltParser failed to {task}.{quote_log(result.stdout)}")


def quote_log(log: bytes) -> str:
    """Quote the end of Java's messages, without stack frames, for an error message."""
    lines = log.decode(errors="replace").splitlines()
    lines = [line for line in lines if line.strip() and not line.startswith("\t")]
    return "\n  ".join([" It said:", *lines[-_LINES_SHOWN:]]) if lines else ""
