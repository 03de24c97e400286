"""What a config names outside itself, known by its content.

A run or a sweep keeps a copy of each checkpoint that it began with, and carries on with the copy.
Code cannot be kept, so only a change in it is noticed.
"""

import ast
import filecmp
import hashlib
import inspect
import json
import os
import sys
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import resolve_name
from pathlib import Path
from types import ModuleType

from kortspel import files, user_code
from kortspel.engine.encoders import Encoder
from kortspel.engine.game import Game
from kortspel.errors import KortspelError
from kortspel_agents.agent import Agent, AgentCore
from kortspel_agents.loading import (
    built_in,
    is_built_in,
    is_path,
    own_code_of_run,
    resolve,
    with_search,
    without_search,
)
from kortspel_agents.policies.mixed import Mixture
from kortspel_agents.policies.trained import Trained
from kortspel_agents.stored.checkpoint import FILE_NAME, Checkpoint, OwnCode
from kortspel_agents.stored.runs import DependencyIndex, Identity
from kortspel_train.config.schema import flattened, stored_value
from kortspel_train.folder import RunFolder

_PARSING = threading.Lock()  # Python 3.11 can fail if two threads parse source at once
MODULE = "the module "  # how the name of an imported module starts, among the dependencies
MIXTURE = "the members of "  # likewise
_MACHINE_KEYS = ("device", "threads", "workers", "format_version")  # they only say where to compute


@dataclass(frozen=True)
class Dependency:
    identity: Identity
    checkpoint: Checkpoint | None = None  # if it came from a file


Dependencies = Mapping[str, Dependency]  # by the name that a stored config has for it


class DependencyRecord:
    """The dependencies of the run or sweep in a folder. It need not have any, or exist."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._index = RunFolder(folder).dependencies / "index.json"
        self.identities: dict[str, Identity] = {}
        if os.path.isfile(self._index):
            self.identities = DependencyIndex.read(self._index).names

    def copy_of(self, identity: Identity) -> Path:
        return self._index.with_name(f"{identity.sha256}.safetensors")

    def add(self, dependencies: Dependencies) -> None:
        for name, dependency in dependencies.items():
            self.identities[name] = dependency.identity
            if dependency.checkpoint and not self.copy_of(dependency.identity).exists():
                dependency.checkpoint.save(self.copy_of(dependency.identity))
        if dependencies:
            files.write_json(self._index, DependencyIndex(self.identities).to_dict())

    def changed_keys(
        self, before: Mapping[str, object], now: Mapping[str, object], found: Dependencies
    ) -> list[str]:
        """Between two stored configs. The same content under another name is no change."""
        known = self.identities | {name: each.identity for name, each in found.items()}

        def same(old: object, new: object) -> bool:
            if isinstance(old, list) and isinstance(new, list):
                return len(old) == len(new) and all(map(same, old, new))
            if isinstance(old, dict) and isinstance(new, dict):
                return old.keys() == new.keys() and all(same(old[key], new[key]) for key in old)
            if old == new or not (isinstance(old, str) and isinstance(new, str)):
                return old == new
            if old in known and new in known:
                return known[old].sha256 == known[new].sha256
            return _looks_moved(Path(old), Path(new))

        before, now = flattened(before), flattened(now)
        keys = (key for key in before | now if key not in _MACHINE_KEYS)
        return [key for key in keys if not same(before.get(key), now.get(key))]


def _looks_moved(old: Path, new: Path) -> bool:
    """Whether an unrecorded file has moved: it has the same bytes or, if gone, the same name."""
    if not (old.is_absolute() and new.is_absolute()):
        return False
    if not os.path.exists(old):
        return old.name == new.name
    old, new = (path / FILE_NAME if os.path.isdir(path) else path for path in (old, new))
    return os.path.isfile(old) and os.path.isfile(new) and filecmp.cmp(old, new, shallow=False)


class AgentLoader:
    """Loads what configs name, and notes its content. A file is read once, however often named.

    `earlier` is the folder of work that is carried on or, with `repeating`, whose stored config
    starts a new run. A new run takes a copy from there only if the file itself is gone.
    """

    def __init__(self, earlier: Path | None = None, repeating: bool = False) -> None:
        self.found: dict[str, Dependency] = {}
        self._code_of_runs: dict[str, OwnCode] = {}
        self._record = DependencyRecord(earlier) if earlier else None
        self._recorded = self._record.identities if self._record else {}
        self._repeating = repeating
        self.carried_on = None if repeating else earlier
        self._changed: dict[str, bool] = {}  # whether its copy is used in its place

    def agent(self, named: object, game: Game, own: OwnCode) -> AgentCore:
        may_search = isinstance(named, str) and named not in self._recorded
        if may_search and (plain := without_search(str(named))) != named:
            return with_search(self.agent(plain, game, own), str(named))
        if isinstance(named, str) and is_built_in(named, game):  # by now, a file has a full path
            return built_in(named, game)
        if not (isinstance(named, str) and is_path(named, game)):
            agent = resolve(named, game, own)
            if isinstance(agent, Trained):
                self._note(named, agent.checkpoint.digest())
            else:
                self.note_code(named)
            if isinstance(agent, Mixture):  # its name does not tell its weights
                members = json.dumps(agent.provenance()).encode()
                self._note(f"{MIXTURE}{agent.name}", hashlib.sha256(members).hexdigest())
            return agent
        if named not in self.found:
            self.hold(named, self._read(named, game, self._code_of_runs.get(named, own)))
        dependency = self.found[named]
        assert dependency.checkpoint
        return Trained(dependency.checkpoint, dependency.identity.label)

    def hold(self, path: str, checkpoint: Checkpoint) -> None:
        """From now on, the path means this checkpoint."""
        sha256 = checkpoint.digest()
        earlier = [] if self._repeating else [self._recorded.get(path), *self._recorded.values()]
        identity = next((each for each in earlier if each and each.sha256 == sha256), None)
        self.found[path] = Dependency(identity or Identity(sha256, path), checkpoint)

    def note_runs(self, tree: Mapping[str, object]) -> None:
        """A `Run` in a config becomes its path, but only the `Run` knows its network's class."""
        for value in flattened(tree).values():
            for each in value if isinstance(value, list) else [value]:
                if isinstance(each, os.PathLike) and (own := own_code_of_run(each)):
                    self._code_of_runs[os.path.abspath(os.fspath(each))] = own

    def note_code(self, named: object) -> None:
        """Records the source of a user's class or module, and of the modules that it imports."""
        with _PARSING:
            source, module = _source_of(named)
            sources = {str(stored_value(named)): source} | _imported_by(module) if source else {}
        for name, text in sources.items():
            self._note(name, hashlib.sha256(text.encode(errors="replace")).hexdigest())

    @property
    def edited_code(self) -> list[str]:
        """What differs from the earlier folder's record, and has no copy there to stand in."""
        return [name for name, copy_is_used in self._changed.items() if not copy_is_used]

    def warn_of_changes(self) -> None:
        for name, copy_is_used in self._changed.items():
            assert self._record
            if copy_is_used:
                advice = "The copy kept there is used. To use the new one, start a new run."
            else:
                advice = "The new one is used. For scores that compare, put the old one back."
            warnings.warn(
                f"{name} has changed since {self._record.folder} used it. {advice}", stacklevel=3
            )
        self._changed.clear()

    def _note(self, named: object, sha256: str) -> None:
        name = str(stored_value(named))
        if name not in self.found:
            self.found[name] = Dependency(Identity(sha256, name))
            if name in self._recorded and self._recorded[name].sha256 != sha256:
                self._changed[name] = False

    def _read(self, path: str, game: Game, own: OwnCode) -> Checkpoint:
        identity = self._recorded.get(path)
        copy = self._record.copy_of(identity) if self._record and identity else None
        may_use_copy = not (self._repeating and os.path.exists(path))
        copy = copy if copy and may_use_copy and copy.is_file() else None
        if copy and not os.path.exists(path):
            return Checkpoint.load(copy, game, own)
        try:
            agent = resolve(path, game, own)
        except KortspelError:
            if not copy:
                raise
        else:
            assert isinstance(agent, Trained)
            if not identity or identity.sha256 == agent.checkpoint.digest():
                return agent.checkpoint
            if not copy:
                self._changed[path] = False
                return agent.checkpoint
        self._changed[path] = True
        return Checkpoint.load(copy, game, own)


def _source_of(named: object) -> tuple[str, ModuleType | None]:
    """The text of a `module:attribute`'s module, or of an object's class, and that module."""
    if isinstance(named, Agent | AgentCore):
        named = named.name
    if isinstance(named, user_code.Named):
        named = named.found
    with suppress(OSError, TypeError):  # typed at a prompt, or compiled
        if isinstance(named, str):
            name, _, attribute = named.partition(":")
            if user_code.is_reference(named) and (module := sys.modules.get(name)):
                return attribute + inspect.getsource(module), module
        elif named is not None and not isinstance(named, Encoder):
            code = named if inspect.isclass(named) or inspect.isfunction(named) else type(named)
            return inspect.getsource(code), inspect.getmodule(code)
    return "", None


def _imported_by(module: ModuleType | None) -> dict[str, str]:
    """The text of each of the user's own modules that this one imports, directly or not."""
    sources: dict[str, str] = {}
    waiting = [module] if module and user_code.is_users_module(vars(module)) else []
    for importer in waiting:
        with suppress(OSError, TypeError, SyntaxError, ImportError):
            for name in _imports_in(importer):
                found = sys.modules.get(name)
                if found and found not in waiting and user_code.is_users_module(vars(found)):
                    waiting.append(found)
                    sources[f"{MODULE}{name}"] = Path(inspect.getfile(found)).read_text("latin-1")
    return sources


def _imports_in(module: ModuleType) -> Iterator[str]:
    for node in ast.walk(ast.parse(inspect.getsource(module))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), module.__package__)
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names))
