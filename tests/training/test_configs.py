import json
import shutil
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import cli, command, json_values
from kortspel import KortspelError
from kortspel_train.config.reading import shipped_configs
from kortspel_train.config.resolving import load_config
from kortspel_train.config.schema import as_stored, as_toml, dotted_keys

CLEAN = 'game = "banka_baver"\nsteps = 1000000\n'
CLEAN += "[env]\nmax_cards = 1000\n[ppo]\nlearning_rate = 0.0001\n"
YAML = "game: Banka bäver\nsteps: 1e6\nnetwork:\n"
YAML += "env:\n  max_cards: 1_000\nppo:\n  learning_rate: 1e-4\n"
BUS = 'game = "stop_the_bus"\n'


def stored(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return as_stored(load_config(path).config)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bom.toml", CLEAN.encode("utf-8-sig")),
        ("powershell.toml", CLEAN.replace("\n", "\r\n").encode("utf-16")),
        ("exponent.toml", CLEAN.replace("1000000", "1e6").replace("1000\n", "1e3\n")),
        ("grouped.toml", CLEAN.replace("1000000", "1_000_000")),
        ("dashes.toml", CLEAN.replace("banka_baver", "Banka-Baver")),
        ("mac.toml", CLEAN.replace("banka_baver", "Banka ba\u0308ver")),
        ("min körning å.yaml", YAML),
        ("WINDOWS.YML", YAML.replace("\n", "\r\n").encode("utf-16")),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_files_as_people_write_them_give_the_same_run(tmp_path, name, content):
    assert stored(tmp_path / name, content) == stored(tmp_path / "clean.toml", CLEAN)


@pytest.mark.parametrize("name", list(shipped_configs()))
def test_a_shipped_config_is_sound_and_survives_being_stored(tmp_path, name):
    config = load_config(name).config
    assert stored(tmp_path / "again.toml", as_toml(config)) == as_stored(config)


def test_the_game_alone_is_its_own_config(tmp_path):
    assert stored(tmp_path / "c.toml", BUS) == as_stored(load_config("Stop the Bus").config)


def test_a_dotted_key_means_the_same_in_yaml_as_in_toml(tmp_path):
    dotted = stored(tmp_path / "c.yaml", "game: stop_the_bus\nppo.gamma: 0.5\nppo:\n  n_steps: 4")
    assert dotted == stored(tmp_path / "c.toml", BUS + "ppo.gamma = 0.5\nppo.n_steps = 4")


def test_fine_tuning_under_other_rules_warns(bus_run):
    with pytest.warns(UserWarning, match=r"tokens=1 \(its own: 3\)"):
        load_config({"game": "stop_the_bus", "init_from": bus_run, "env.tokens": 1})


def test_paths_are_relative_to_the_file_or_to_home(bus_run, tmp_path, monkeypatch):
    (folder := tmp_path / "mina körningar").mkdir()
    shutil.copy(bus_run.checkpoint, folder / "förra.safetensors")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    paths = ["förra.safetensors", "~/mina körningar/förra.safetensors", ".\\förra.safetensors"]
    config = stored(folder / "c.toml", f"{BUS}[opponents]\nfixed = {json.dumps(paths)}")
    assert config["opponents"]["fixed"] == [str(folder / "förra.safetensors")] * 3


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("c.toml", BUS + "stpes = 5", "stpes: unknown key. Did you mean steps?"),
        ("c.toml", BUS + "learning_rate = 0.1", "Did you mean ppo.learning_rate?"),
        ("c.toml", BUS + "num_players = 2", "Did you mean env.num_players?"),
        ("c.toml", BUS + "[ppo]\nseed = 2", "ppo.seed: unknown key. Did you mean seed?"),
        ("c.toml", BUS + "[env]\ntoken = 2", "Did you mean env.tokens?"),
        ("c.toml", BUS + "[ppo]\nlr = 0.1", "ppo.lr: unknown key. Did you mean ppo.learning_rate?"),
        (
            "c.toml",
            BUS + "[ppo]\nzest = 0.1",
            "ppo.zest: unknown key. Choose from: learning_rate, ",
        ),
        ("c.toml", BUS + "[env]\nstand_pat = True", "line 3: write true and false in lower case"),
        ("c.toml", BUS + 'init_from = "mine.py"', "as in mine:MyAgent"),
        ("c.toml", BUS + 'init_from = "<Mine, given in Python>"', "in a call of train()"),
        ("c.yaml", YAML + "ppo.learning_rate: 0.1", "ppo.learning_rate: given twice"),
        ("c.toml", "[ppo]\n" + BUS, "ppo.game: misplaced"),
        ("c.toml", 'gmae = "stop_the_bus"', "Did you mean game?"),
        ("c.toml", 'game = "stop the buss"', "Did you mean 'stop_the_bus'?"),
        ("c.toml", "", "game: missing"),
        ("c.toml", BUS + "seed = 1\nseed = 2", "line 3: Cannot overwrite a value"),
        ("c.yaml", YAML + "steps: 5", "line 8: found duplicate key"),
        ("c.toml", BUS + "[ppo]\ngamma = 0,9", "line 3: write numbers with a decimal point"),
        ("c.yaml", YAML + "  gamma: 0,9", "ppo.gamma: '0,9' needs a decimal point"),
        ("c.yaml", YAML + "  ent_coef: [0,01]", "decimal comma"),
        ("c.toml", BUS + "[ppo]\ngamma = nan", "ppo.gamma"),
        ("c.yaml", YAML + "  ent_coef: .nan", "ppo.ent_coef"),
        ("c.toml", BUS + "steps = true", "steps: must be a valid integer"),
        ("c.toml", BUS + "[ppo]\nlearning_rate = true", "ppo.learning_rate"),
        ("c.toml", BUS + "[ppo]\ngamma = true", "ppo.gamma"),
        ("c.toml", BUS + "steps = 1.5", "steps"),
        (
            "c.toml",
            BUS + '[opponents]\nfixed = ["gone.safetensors"]',
            "opponents.fixed: There is no agent",
        ),
        ("c.toml", BUS + 'init_from = "greedy"', "greedy is not a checkpoint"),
        (
            "c.toml",
            BUS + "[opponents]\nfixed = []\ncurrent_share = 0\npast_share = 0",
            "nobody to play",
        ),
        ("c.toml", BUS + 'device = "abacus"', "device: torch cannot use 'abacus'"),
        (
            "c.toml",
            BUS + "[house_rules]\nvariants = [{ tokens = 0 }]",
            "house_rules.variants: tokens",
        ),
        ("c.toml", CLEAN + '[network]\nkind = "candidates"', "has no candidates"),
        (
            "c.yaml",
            "game: !!python/object/apply:os.getcwd []",
            "line 1: could not determine a constructor",
        ),
        ("c.yaml", YAML.replace(": ", ":\xa0", 1), "no-break spaces"),
        ("c.yaml", "a: &a [1]\nb: *c", "line 2: found undefined alias 'c'"),
        ("c.yaml", "game: bäver".encode("latin-1"), "line 1: not UTF-8"),
    ],
)
def test_a_mistake_gets_status_2_with_its_file_and_place_before_any_work(
    here, name, content, message
):
    (here / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    result = cli("train", name)
    assert result.exit_code == 2
    assert name in result.stderr
    assert message in result.stderr
    assert not (here / "runs").exists()


def test_a_checkpoint_of_the_other_game_is_refused(bus_run):
    with pytest.raises(KortspelError, match=r"opponents\.fixed.*of 'stop_the_bus', not"):
        load_config({"game": "banka_baver", "opponents": {"fixed": [bus_run.checkpoint]}})


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory needs Linux")
@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("c.toml", BUS + "#" * 300_000, "limit of 0.25 MiB"),
        ("c.toml", BUS + "a = " + "[" * 100_000, "nested"),
        ("c.toml", BUS + "a." * 100_000 + "a = [1, 2]", "key has more than the allowed 1000 parts"),
        ("c.yaml", "a: " + "[" * 100_000, "nested"),
        (
            "c.yaml",
            "a0: &a0 [1]\n"
            + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(12)),
            "aliases make more than",
        ),
        ("c.toml", BUS + "num_envs = 1e6\n[ppo]\nn_steps = 1e6", "GiB of memory"),
        ("c.toml", BUS + "[network]\nhidden = [4096, 4096, 4096]", "parameters"),
    ],
    ids=["size", "arrays", "keys", "yaml", "aliases", "rollout", "network"],
)
@pytest.mark.slow
def test_past_a_limit_comes_a_refusal_within_a_cap_on_memory_and_time(here, name, content, message):
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    (here / name).write_text(content)
    done = subprocess.run(command("train", name), capture_output=True, text=True, preexec_fn=cap)
    assert done.returncode == 2
    assert message in done.stderr


KEYS = [*dotted_keys(), "ppo", "env.num_players", "env.encoder", "env.reaction_ms", "env.reward"]


@settings(max_examples=400)
@given(key=st.sampled_from(KEYS), value=json_values)
def test_fuzzed_values_give_only_our_errors(here, key, value):
    try:
        resolved = load_config("banka_baver", {key: value})
    except KortspelError as error:
        assert "banka_baver" in str(error)
    else:
        assert "game = " in as_toml(resolved.config)


@settings(max_examples=300)
@given(data=st.data(), suffix=st.sampled_from([".toml", ".yaml"]))
def test_fuzzed_text_gives_only_our_errors(tmp_path, data, suffix):
    text = CLEAN if suffix == ".toml" else YAML
    at = data.draw(st.integers(0, len(text)))
    noise = data.draw(st.text("[]{}:=,.-!&*?|>'\"\\#\n\t 01eu\0", max_size=6) | st.text(max_size=3))
    try:
        assert (
            stored(tmp_path / f"c{suffix}", text[:at] + noise + text[at + 1 :])["game"]
            == "banka_baver"
        )
    except KortspelError as error:
        assert f"c{suffix}" in str(error)
