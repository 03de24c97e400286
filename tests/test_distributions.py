"""The two distributions declare what their code imports, and say the same of themselves."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import kortspel
from helpers import ROOT
from lower_bounds import lower_bounds

WHOLE, LIGHT = (
    tomllib.loads((folder / "pyproject.toml").read_text("utf-8"))["project"]
    for folder in (ROOT, ROOT / "light")
)
OUR_PACKAGES = {"kortspel", "kortspel_agents", "kortspel_train", "kortspel_app"}
# Modules whose own distribution is pinned exactly by one that we declare.
COMES_WITH = {"distributed": ["dask"], "pydantic_core": ["pydantic"]}


def needed_by_the_code(project):
    extras = project["optional-dependencies"]
    return [
        *project["dependencies"],
        *extras.get("sweep", []),
        *extras["cluster"],
        *extras["openspiel"],
    ]


def names(requirements):
    return {canonicalize_name(Requirement(each).name) for each in requirements}


def imported_distributions(folders):
    modules = set()
    for path in (path for folder in folders for path in (ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                modules |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.level == 0:
                modules.add(node.module.split(".")[0])
    providers = packages_distributions() | COMES_WITH
    return names(providers[name][0] for name in modules - sys.stdlib_module_names - OUR_PACKAGES)


@pytest.mark.parametrize(
    ("project", "folders"),
    [(WHOLE, ["envs", "agents", "train", "app"]), (LIGHT, ["envs", "agents"])],
    ids=["whole", "light"],
)
def test_a_distribution_declares_exactly_what_it_imports(project, folders):
    brought_by_users = {"torch"}  # with a network of their own
    used_if_present = {"onnxruntime"}
    imported = imported_distributions(folders) - used_if_present
    assert names(needed_by_the_code(project)) | brought_by_users == imported


def test_the_light_distribution_has_the_bounds_of_the_whole():
    assert set(LIGHT["dependencies"]) <= set(WHOLE["dependencies"])
    assert LIGHT["optional-dependencies"].items() <= WHOLE["optional-dependencies"].items()


def test_every_dependency_has_a_lower_bound_and_admits_the_pinned_version():
    requirements = needed_by_the_code(WHOLE)
    assert names(lower_bounds(requirements)) == names(requirements)
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pins = (line.split("==") for line in lines if "==" in line)
    pinned = {canonicalize_name(name): version for name, version in pins}
    for requirement in map(Requirement, requirements):
        assert pinned[canonicalize_name(requirement.name)] in requirement.specifier


def test_compiled_code_uses_only_numbas_public_modules():
    public = {"numba", "numba.extending", "llvmlite"}
    for path in (ROOT / "envs").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith(("numba", "llvmlite")):
                in_its_manual = {each.name for each in node.names} <= {"cgutils", "event"}
                assert node.module in public or (node.module == "numba.core" and in_its_manual)


def test_the_distributions_and_the_citation_agree():
    for key in ("license", "authors", "keywords", "classifiers", "requires-python"):
        assert LIGHT[key] == WHOLE[key]
    licence = (ROOT / "LICENSE").read_text()
    assert (ROOT / "light" / "LICENSE").read_text() == licence
    assert WHOLE["authors"][0]["name"] in licence
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text("utf-8"))
    assert citation["authors"] == WHOLE["authors"]
    assert citation["license"] == WHOLE["license"]
    assert citation["version"] == kortspel.__version__
