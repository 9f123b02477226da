"""The same code on TensorFlow and on Coreyard."""

import ast
import json
import os
from pathlib import Path

import pytest
from support import python

HERE = Path(__file__).parent


def read_snippets():
    """Each snippet, and Coreyard's outcome for those that differ on purpose."""
    snippets, deliberate = [], {}
    for line in (HERE / "snippets.txt").read_text().splitlines():
        if line.startswith("  -> "):
            deliberate[snippets[-1]] = {"result": ast.literal_eval(line.removeprefix("  -> "))}
        elif line and not line.startswith("#"):
            snippets.append(line)
    return snippets, deliberate


SNIPPETS, DELIBERATE = read_snippets()


def outcomes_on(module):
    code = "import sys; from frameworks.evaluate_snippets import main; main(*sys.argv[1:])"
    run = python(code, module, *SNIPPETS, interpreter=os.environ["COREYARD_PEERS"])
    return dict(zip(SNIPPETS, json.loads(run.stdout), strict=True))


@pytest.fixture(scope="module")
def outcomes():
    return outcomes_on("coreyard"), outcomes_on("tensorflow")


@pytest.mark.parametrize("snippet", SNIPPETS)
def test_snippet(outcomes, snippet):
    ours, theirs = (side[snippet] for side in outcomes)
    assert theirs.get("result", "raises NameError") != "raises NameError", "It did not run."
    assert ours == DELIBERATE.get(snippet, theirs)
    assert (ours != theirs) == (snippet in DELIBERATE)
