"""Installs a wheel, and the last commit by git URL, each in a clean environment, and uses them."""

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
SHORT = ["--set", "steps=1", "--set", "evaluation.games=8"]


def check(requirement, folder):
    venv.create(folder / "env", with_pip=True)
    scripts = folder / "env" / ("Scripts" if os.name == "nt" else "bin")

    def run(program, *arguments):
        done = subprocess.run(
            [scripts / program, *arguments], cwd=folder, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run("pip", "install", "--no-compile", "torch==2.13.0")
    run("pip", "install", "--no-compile", "--constraint", ROOT / "constraints.txt", requirement)
    assert str(ROOT) not in run("python", "-c", "import kortspel; print(kortspel.__file__)")
    assert "agent.safetensors" in run("kortspel", "train", "stop_the_bus", *SHORT)
    run("kortspel", "benchmark", "stop_the_bus", "runs/stop_the_bus", "--against", "pretrained")
    run("kortspel", "benchmark", "banka_baver", "pretrained", "--games", "8", "--html", "r.html")

    play = [scripts / "kortspel", "play", "stop_the_bus", "--no-browser"]
    with subprocess.Popen(play, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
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


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as threads:
        build = [sys.executable, "-m", "build", "--outdir", scratch, ROOT]
        subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
        (wheel,) = Path(scratch).glob("*.whl")
        folders = Path(scratch, "from wheel"), Path(scratch, "from git")
        list(threads.map(check, (wheel, f"git+{ROOT.as_uri()}"), folders))
