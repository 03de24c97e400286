"""Rebuilds `cards-v1` from one seat's `events` observations, with nothing from the engine."""

import numpy as np

BUS_KINDS = ["deal", "swap", "keep", "stop", "show", "lose_token", "spared", "out", "turn_up"]
BANKA_KINDS = [
    "lay",
    "claim",
    "slap",
    "wrong_slap",
    "pounce",
    "early_pounce",
    "penalty",
    "barred",
    "passed_over",
    "take",
    "out",
    "turn_up",
]


def one_hot(index, size):
    return [float(place == index) for place in range(size)]


def rank_and_suit(card):
    return [0.0] * 17 if card is None else one_hot(card // 4, 13) + one_hot(card % 4, 4)


def padded(rows, size):
    numbers = [number for row in rows for number in row]
    return numbers + [0.0] * (size - len(numbers))


class Reader:
    def __init__(self, layout):
        self.layout = layout
        self.events = []

    def read(self, observation):
        self.players = int(observation[self.layout["seated"]].sum())
        tokens = np.rint(observation[self.layout["events"]] * 64).astype(int) - 1
        rows = tokens.reshape(-1, self.width).tolist()
        for kind, place, *cards in reversed([row for row in rows if row[0] >= 0]):
            self.events.append((self.kinds[kind], place, [card for card in cards if card >= 0]))
            self.follow(*self.events[-1])
        now = observation[: self.layout["latest"].start].tolist()
        return np.array(now + self.remembered(), np.float32)


class BusReader(Reader):
    kinds, width = BUS_KINDS, 5

    def follow(self, kind, place, cards):
        if kind == "deal":
            self.known, self.moves = [set() for _ in range(16)], []
        elif kind == "swap":
            given, taken = cards
            self.known[place] = self.known[place] - {given} | {taken}
            self.moves.append(
                [*rank_and_suit(given), *rank_and_suit(taken), 0, 0, (place + 1) / 16]
            )
        elif kind == "keep":
            self.moves.append([0] * 34 + [1, 0, (place + 1) / 16])
        elif kind == "stop":
            self.moves[-1][-2] = 1

    def remembered(self):
        turns = len(self.moves)
        known = [padded(map(rank_and_suit, sorted(cards)), 3 * 17) for cards in self.known]
        return [turns / (turns + 20), *padded(known, 0), *padded(self.moves[:-33:-1], 32 * 37)]


class BankaReader(Reader):
    kinds, width = BANKA_KINDS, 3
    stacks = None

    def follow(self, kind, place, cards):
        if self.stacks is None:
            self.stacks = [[None] * (52 // self.players) for _ in range(self.players)]
            self.pile, self.penalties, self.laid, self.taken = [], [], 0, 0
        if kind == "lay":
            assert self.stacks[place].pop(0) in (None, *cards)
            self.laid += 1
        if kind in ("lay", "turn_up"):
            self.pile += cards
        elif kind == "penalty":
            self.penalties.append(self.stacks[place].pop(0))
        elif kind == "take":
            self.stacks[place] += self.penalties + self.pile
            self.pile, self.penalties, self.taken = [], [], self.taken + 1

    def remembered(self):
        heaps = [(stack, [0, 0, (place + 1) / 16]) for place, stack in enumerate(self.stacks)]
        heaps += [(self.pile[::-1], [1, 0, 0]), (self.penalties[::-1], [0, 1, 0])]
        places = [
            [*rank_and_suit(card), *where, above / 64, (len(heap) - 1 - above) / 64]
            for heap, where in heaps
            for above, card in enumerate(heap)
        ]
        recent = [
            one_hot(self.kinds.index(kind), len(self.kinds))
            + one_hot(place, 16)
            + rank_and_suit(cards[0] if cards else None)
            for kind, place, cards in self.events[:-17:-1]
        ]
        progress = [self.laid / (self.laid + 1000), self.taken / (self.taken + 100)]
        return progress + padded(places, 0) + padded(recent, 16 * 45)


READERS = {"stop_the_bus": BusReader, "banka_baver": BankaReader}
