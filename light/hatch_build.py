"""Puts the packages, which live outside this folder, into the light wheel and sdist."""

from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PACKAGES = ("envs/kortspel", "agents/kortspel_agents")


class IncludePackages(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, dict[str, str]]) -> None:
        if version == "editable":  # a copy would hide the edits; see dev-mode-dirs
            return
        here = Path(self.root)
        in_sdist = (here / "PKG-INFO").exists()
        tree = here if in_sdist else here.parent
        for package in PACKAGES:
            target = package if self.target_name == "sdist" else Path(package).name
            build_data["force_include"][str(tree / package)] = target
