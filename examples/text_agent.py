"""Scores any function from a prompt to a reply, such as a language model: python text_agent.py"""

import random
import re

import kortspel_agents
from kortspel import stop_the_bus


class TextAgent:
    """A reply that names no legal action is counted, and a random move is made for it."""

    def __init__(self, reply_to):
        self.reply_to, self.replies, self.unusable = reply_to, 0, 0
        self.rng = random.Random(0)

    def act(self, view):
        moves = "\n".join(f"{action}: {name}" for action, name in view.action_names().items())
        question = f"Your moves are:\n{moves}\nEnd your reply with the number of your move."
        prompt = "\n\n".join([stop_the_bus.rules_text(**view.rules), view.describe(), question])
        last = re.search(r"\b(\d{1,2})\W*$", self.reply_to(prompt))
        self.replies += 1
        if last and int(last[1]) in view.legal_actions:
            return int(last[1])
        self.unusable += 1
        return self.rng.choice(view.legal_actions)


def hasty(prompt):
    """Stands in for a model. It always stops with its first swap, even when that is not allowed."""
    return "I choose 9."


if __name__ == "__main__":
    agent = TextAgent(hasty)
    report = kortspel_agents.score("stop_the_bus", agent, fraction=0.002)
    print(f"score {report.score:.2f}; {agent.unusable} of {agent.replies} replies were unusable")
