"""Agents for Kortspel's games, and ways to compare them. Only a user's network needs torch.

The public names are those in `__all__`. Every module below is internal.
"""

from kortspel_agents.agent import Agent
from kortspel_agents.arena.benchmark import benchmark
from kortspel_agents.arena.exploit import Exploitability, exploit, exploitability
from kortspel_agents.arena.report_files import load_report
from kortspel_agents.arena.results import Comparison, Lengths, PairingResult, Rating, Report
from kortspel_agents.arena.score.report import MeanScore, ScenarioScore, ScoreReport, SeedScore
from kortspel_agents.arena.score.scoring import score
from kortspel_agents.arena.tournament import tournament
from kortspel_agents.loading import from_policy, load, mixture

__all__ = [
    "Agent",
    "Comparison",
    "Exploitability",
    "Lengths",
    "MeanScore",
    "PairingResult",
    "Rating",
    "Report",
    "ScenarioScore",
    "ScoreReport",
    "SeedScore",
    "benchmark",
    "exploit",
    "exploitability",
    "from_policy",
    "load",
    "load_report",
    "mixture",
    "score",
    "tournament",
]
