"""Builds and runs programs in each language. A program calls its functions on every input, and prints what they did."""

import shutil
import subprocess
import sys
from dataclasses import dataclass

import pytest

from tests.quality.simplifier.requests import INPUTS


@dataclass(frozen=True)
class Toolchain:
    """`tick(k)` logs k and answers by the log's length. `a` to `d`, `n` and `m` are those of INPUTS."""

    file: str
    commands: str
    function: str
    program: str

    def text(self, bodies):
        functions = (self.function.replace("NAME", f"f{n}").replace("BODY", body) for n, body in enumerate(bodies))
        prefix = "Main::" * self.file.endswith(".java")
        names = ", ".join(f"{prefix}f{n}" for n in range(len(bodies)))
        program = self.program.replace("NAMES", names).replace("ROWS", str(len(INPUTS)))
        return program.replace("FUNCTIONS", "\n".join(functions))

    def run(self, text, folder):
        """One line for each function."""
        folder.mkdir(exist_ok=True)
        (folder / self.file).write_text(text)
        for line in self.commands.split(" && "):
            command = [sys.executable if word == "python" else word for word in line.split()]
            if not command[0].startswith("./") and not shutil.which(command[0]):
                pytest.skip(f"{command[0]} is not installed")
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
            assert done.returncode == 0, done.stdout[:2000] + done.stderr[:2000]
        return done.stdout.splitlines()


_SCRIPT = Toolchain(
    "main.js",
    "node main.js",
    "function NAME(a, b, c, d, n, m) {\nBODY\n}",
    """let log = 0;
function tick(k) { log = (log * 31 + k) % 1000003; return log % 3 === 0; }
FUNCTIONS
for (const f of [NAMES]) {
  const seen = [];
  for (let i = 0; i < ROWS; i++) {
    log = i;
    seen.push(f(i % 2 > 0, i % 4 > 1, i % 8 > 3, i % 16 > 7, (i >> 4) % 6, Math.floor(i / 96) - 2), log);
  }
  console.log(seen.join(" "));
}
""",
)
_C = Toolchain(
    "main.c",
    "gcc -w main.c -o main && ./main",
    "int NAME(bool a, bool b, bool c, bool d, int n, int m) {\nBODY\n}",
    r"""#include <stdbool.h>
#include <stdio.h>
int trace;
bool tick(int k) { trace = (trace * 31 + k) % 1000003; return trace % 3 == 0; }
FUNCTIONS
int main(void) {
  int (*all[])(bool, bool, bool, bool, int, int) = {NAMES};
  for (unsigned f = 0; f < sizeof all / sizeof *all; f++, puts(""))
    for (int i = 0; i < ROWS; i++) {
      trace = i;
      int result = all[f](i & 1, i & 2, i & 4, i & 8, i / 16 % 6, i / 96 - 2);
      printf("%d %d ", result, trace);
    }
}
""",
)
TOOLCHAINS = {
    "python": Toolchain(
        "main.py",
        "python main.py",
        "def NAME(a, b, c, d, n: int, m):\nBODY\n",
        """def tick(k):
    global log
    log = (log * 31 + k) % 1000003
    return log % 3 == 0
FUNCTIONS
for f in [NAMES]:
    seen = []
    for i in range(ROWS):
        log = i
        seen += [f(i & 1, i & 2, i & 4, i & 8, i // 16 % 6, i // 96 - 2), log]
    print(*seen)
""",
    ),
    "javascript": _SCRIPT,
    "typescript": _SCRIPT,
    "c": _C,
    "cpp": Toolchain("main.cpp", "g++ -w main.cpp -o main && ./main", _C.function, _C.program),
    "java": Toolchain(
        "Main.java",
        "javac Main.java && java -cp . Main",
        "static int NAME(boolean a, boolean b, boolean c, boolean d, int n, int m) {\nBODY\n}",
        """public class Main {
interface F { int call(boolean a, boolean b, boolean c, boolean d, int n, int m); }
static int log;
static boolean tick(int k) { log = (log * 31 + k) % 1000003; return log % 3 == 0; }
FUNCTIONS
public static void main(String[] arguments) {
  for (F f : new F[] {NAMES}) {
    StringBuilder seen = new StringBuilder();
    for (int i = 0; i < ROWS; i++) {
      log = i;
      seen.append(f.call(i % 2 > 0, i % 4 > 1, i % 8 > 3, i % 16 > 7, i / 16 % 6, i / 96 - 2) + " " + log + " ");
    }
    System.out.println(seen);
  }
}
}
""",
    ),
    "rust": Toolchain(
        "main.rs",
        "rustc -A warnings main.rs && ./main",
        "fn NAME(a: bool, b: bool, c: bool, d: bool, n: i32, m: i32) -> i32 {\nBODY\n}",
        """static mut LOG: i32 = 0;
fn tick(k: i32) -> bool { unsafe { LOG = (LOG * 31 + k) % 1000003; LOG % 3 == 0 } }
FUNCTIONS
fn main() {
    for f in [NAMES] {
        for i in 0..ROWS {
            unsafe { LOG = i };
            let result = f(i % 2 > 0, i % 4 > 1, i % 8 > 3, i % 16 > 7, i / 16 % 6, i / 96 - 2);
            print!("{} {} ", result, unsafe { LOG });
        }
        println!();
    }
}
""",
    ),
    "go": Toolchain(
        "main.go",
        "go run main.go",
        "func NAME(a, b, c, d bool, n, m int) int {\nBODY\n}",
        """package main
import "fmt"
var log int
func tick(k int) bool { log = (log*31 + k) % 1000003; return log%3 == 0 }
FUNCTIONS
func main() {
    for _, f := range []func(a, b, c, d bool, n, m int) int{NAMES} {
        seen := []int{}
        for i := 0; i < ROWS; i++ {
            log = i
            result := f(i%2 > 0, i%4 > 1, i%8 > 3, i%16 > 7, i/16%6, i/96-2)
            seen = append(seen, result, log)
        }
        fmt.Println(seen)
    }
}
""",
    ),
}
