"""Whether the intervals are honest, and how much variance sharing the deals saves."""

from ours import SCRIPTED

from kortspel_agents import benchmark

print("| Game | Players | Intervals that cover | Variance saved |\n|---|---|---|---|")
for game, scripted in SCRIPTED.items():
    for players in (2, 4):
        repeats = (
            benchmark(game, "random", "random", players, games=400, seed=s) for s in range(200)
        )
        intervals = (report.results[0].ci95 for report in repeats)
        covered = sum(low <= 1 / players <= high for low, high in intervals)
        games = 20_000 if game == "stop_the_bus" else 2000
        saved = (
            benchmark(game, "pretrained", scripted, players, games=games).results[0].variance_saved
        )
        print(f"| `{game}` | {players} | {covered} of 200 | {saved:.0%} |", flush=True)
