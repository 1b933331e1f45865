"""One problem of every part, kind of model and scale. audit.py runs as many as you like."""

import pytest
from audit import PARTS, faults_of, variants
from random_problem import Programs


@pytest.mark.parametrize(
    ("part", "kind", "rescaled"), [(part, *each) for part in PARTS for each in variants(part)]
)
def test_the_program_agrees_with_the_reference(request, root, program, part, kind, rescaled):
    programs = Programs(program, root / "build/bin/reference_paths")
    if kind == "user":
        programs.user_model = request.getfixturevalue("user_project") / "build/phase_retrieval"
    assert faults_of(programs, part, kind, rescaled, seed=1, paths=2000) == []
