"""Run clang-tidy over a build's sources, skipping those that passed before with the same input."""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = ["clang-tidy", "--quiet", "--extra-arg=-Wno-unknown-warning-option"]


def fingerprint(entry: dict[str, str], settings: bytes) -> str:
    """A digest of the preprocessed source, comments included, wherever the checkout lies."""
    words = shlex.split(entry["command"])
    output = words.index("-o")
    command = [*words[:output], *words[output + 2 :], "-E", "-P", "-C"]
    source = subprocess.run(command, cwd=entry["directory"], capture_output=True, check=False)
    text = entry["command"].encode() + source.stdout + source.stderr
    return hashlib.sha256(settings + text.replace(bytes(ROOT), b"")).hexdigest()


def main() -> int:
    build, passed = Path(sys.argv[1]), Path(sys.argv[2])
    passed.mkdir(parents=True, exist_ok=True)
    settings = subprocess.check_output(["clang-tidy", "--version"])
    settings += (ROOT / ".clang-tidy").read_bytes()

    def check(entry: dict[str, str]) -> bool:
        mark = passed / fingerprint(entry, settings)
        if mark.exists():
            return True
        command = [*TIDY, "-p", str(build), entry["file"]]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode == 0:
            mark.touch()
        else:
            print(result.stdout or result.stderr, flush=True)
        return result.returncode == 0

    listed = json.loads((build / "compile_commands.json").read_text())
    entries = [entry for entry in listed if Path(entry["file"]).is_relative_to(ROOT)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(check, entries))
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
