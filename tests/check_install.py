"""Installs each distribution in each way, in a clean environment, and uses it.

The git URLs install the last commit. Name "whole" or "light" to check only that one.
"""

import os
import re
import subprocess
import sys
import tempfile
import urllib.request
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
GIT_URL = f"git+{ROOT.as_uri()}"
PINNED = ["--constraint", ROOT / "constraints.txt"]
SHORT = ["--set", "steps=1", "--set", "evaluation.games=8"]
LIGHT_MEGABYTES = 400


class Environment:
    def __init__(self, folder):
        venv.create(folder / "env", with_pip=True)
        self.folder = folder
        self.scripts = folder / "env" / ("Scripts" if os.name == "nt" else "bin")

    def run(self, program, *arguments):
        done = subprocess.run(
            [self.scripts / program, *arguments], cwd=self.folder, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def megabytes(self):
        files = (path for path in (self.folder / "env").rglob("*") if path.is_file())
        return sum(path.lstat().st_size for path in files) / 1e6


def check_whole(environment, requirement):
    run = environment.run
    run("pip", "install", "--no-compile", "torch==2.13.0")
    run("pip", "install", "--no-compile", *PINNED, requirement)
    assert "agent.safetensors" in run("kortspel", "train", "stop_the_bus", *SHORT)
    run("kortspel", "benchmark", "stop_the_bus", "runs/stop_the_bus", "--against", "pretrained")
    run("kortspel", "benchmark", "banka_baver", "pretrained", "--games", "8", "--html", "r.html")

    play = [environment.scripts / "kortspel", "play", "stop_the_bus", "--no-browser"]
    with subprocess.Popen(
        play, cwd=environment.folder, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            for path, expected in (
                ("", b"<main>"),
                ("main.js", b"import"),
                ("api/status", b"pretrained"),
            ):
                assert expected in direct.open(address + path).read()
        finally:
            server.terminate()
    print(f"{requirement}: train, benchmark, pretrained and play work")


def check_light(environment, requirement):
    environment.run("pip", "install", *PINNED, requirement)
    environment.run("python", ROOT / "tests" / "use_light.py")
    # Measured last, so that it counts the compiled kernels as well as pip and all bytecode.
    size = environment.megabytes()
    assert size < LIGHT_MEGABYTES, f"{requirement} takes {size:.0f} MB"
    print(f"{requirement}: the envs, pretrained and the arena work, in {size:.0f} MB")


def build(source, folder):
    """The wheel is built from the sdist, so it is whole only if the sdist is."""
    command = [sys.executable, "-m", "build", "--outdir", folder, source]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    (wheel,), (sdist,) = folder.glob("*.whl"), folder.glob("*.tar.gz")
    return wheel, sdist


def checks_of(distribution, folder):
    if distribution == "whole":
        wheel, _ = build(ROOT, folder)
        return [(check_whole, wheel), (check_whole, GIT_URL)]
    assert distribution == "light", __doc__
    ways = *build(ROOT / "light", folder), f"{GIT_URL}#subdirectory=light"
    return [(check_light, requirement) for requirement in ways]


def in_a_clean_environment(check, requirement):
    with tempfile.TemporaryDirectory(prefix="clean environment ") as folder:
        environment = Environment(Path(folder))
        check(environment, requirement)
        source = environment.run("python", "-c", "import kortspel; print(kortspel.__file__)")
        assert str(ROOT) not in source


if __name__ == "__main__":
    os.environ.pop("PYTHONPATH", None)
    with tempfile.TemporaryDirectory() as built, ThreadPoolExecutor(2) as threads:
        checks = [
            check
            for distribution in sys.argv[1:] or ["whole", "light"]
            for check in checks_of(distribution, Path(built, distribution))
        ]
        list(threads.map(lambda check: in_a_clean_environment(*check), checks))
