"""Does `typebench profile` name what was planted, and nothing where nothing was?

Profiles a package of 200 like files with and without one slow file, and a script that is slow for
zuban because of one table in Pygments.
"""

import argparse
import random
import tempfile
from pathlib import Path

from typebench import locate, profile

FILES = 200
ORDINARY = "def total_{0}(values: list[int]) -> int:\n    return sum(values) + {0}\n"
COSTLY = "table_{0} = sorted(dict(zip(range({0}), map(str, [{0}]))).items(), key=lambda p: p[1])\n"
LEXER = 'import pygments.lexers\n\nlexer = pygments.lexers.get_lexer_for_mimetype("text/html")\n'
MANIFEST = '[project]\nname = "lexer"\nversion = "0"\ndependencies = ["Pygments==2.21.1"]\n'


def named(folder: Path, tool: str) -> str:
    result = profile(locate(str(folder)), tool)
    if result.total is None:
        return f"{tool} failed: {result.run.error_detail}"
    whole_s = result.total.cpu_s
    costs = [f"{c.name} {c.cpu_s / whole_s:.0%}" for c in (*result.packages, *result.files)]
    return " ".join([f"{tool} took {whole_s:.2f} s:", ", ".join(costs) or "nothing", *result.gaps])


def write_package(folder: Path, slow: int | None) -> Path:
    """Comments pad the other files, so that its size does not give the slow one away."""
    folder.mkdir(parents=True)
    (folder / "__init__.py").touch()
    for number in range(1, FILES):
        lines = [(COSTLY if number == slow else ORDINARY).format(n) for n in range(150)]
        if number != slow:
            lines[3:] = [f"# {line}".replace("\n ", "\n#") for line in lines[3:]]
        (folder / f"part_{number:03}.py").write_text("".join(lines))
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", nargs="*", default=["pyrefly", "ty", "zuban"])
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    generator = random.Random(options.seed)
    with tempfile.TemporaryDirectory() as scratch:
        even = write_package(Path(scratch, "even/big"), None)
        for tool in options.tools:
            slow = generator.randrange(1, FILES)
            planted = write_package(Path(scratch, tool, "big"), slow)
            print(f"part_{slow:03}.py is slow. {named(planted, tool)}", flush=True)
            print(f"No file is slow. {named(even, tool)}", flush=True)
        script = Path(scratch, "lexer")
        script.mkdir()
        (script / "lexer.py").write_text(LEXER)
        (script / "pyproject.toml").write_text(MANIFEST)
        print(f"Pygments is slow. {named(script, 'zuban')}")


if __name__ == "__main__":
    main()
