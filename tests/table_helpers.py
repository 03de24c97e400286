"""A table's server in a thread, and a user at its page whose clock the test turns by hand."""

import datetime
import threading

import uvicorn

from kortspel import Record
from kortspel.engine.game import Setup, get_game
from kortspel_app.table.room import Room
from kortspel_app.table.server import listen, make_app

LAPTOP, PHONE = {"width": 1366, "height": 625}, {"width": 360, "height": 640}
PACE = 1100
TIMEOUT_MS = 120_000  # a request may have to wait for a game to be compiled, on a busy machine

# The page's timers stand still, but its animations keep real time.
_SETTLED = """(timeout) => new Promise((done, fail) => {
  document.head.animate([], timeout).onfinish = () => fail(new Error("The page never settled."));
  const look = () => {
    const { awaits } = document.body.dataset;
    if (awaits && awaits !== "server") done(awaits);
  };
  new MutationObserver(look).observe(document.body, { attributes: true });
  look();
})"""
_IN_VIEW = """(all) => all.length > 0 && all.every((each) => {
  const { left, right, top, bottom } = each.getBoundingClientRect();
  const onTop = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
  return left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight
    && each.contains(onTop);
})"""

# Stop the Bus, with the user first: any swap of theirs, and a stop, loses to the aces.
DOOMED = {
    "hands": [["2C", "5D", "9H"], ["AS", "AH", "AD"]],
    "table": ["3S", "7C", "JD"],
    "dealer": 1,
}


def room_for(game, against, players=2, seed=0, position=None, **rules):
    room = Room(players, seed)
    room.seat_own(Setup.of(get_game(game), players, rules), [against], None)
    if position:
        env = room.table._env
        reset = env.reset
        env.reset = lambda seed: reset(seed, position)
        room.table.deal(seed)
    return room


class Server:
    def __init__(self, routes, port=0):
        listener = listen(port)
        self.port = listener.getsockname()[1]
        self.address = f"http://127.0.0.1:{self.port}/"
        config = uvicorn.Config(make_app(routes, self.port), log_level="warning", lifespan="off")
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()

    def stop(self):
        self._server.should_exit = True
        self._thread.join()


class User:
    """Time stands still in the page but for `wait`, so no test depends on the machine's speed."""

    def __init__(self, context, touch=False, explain=False):
        self.touch = touch
        if not explain:
            context.add_init_script("origin === 'null' || (localStorage.explain ??= 'false')")
        start = datetime.datetime(2030, 1, 1)
        context.clock.install(time=start)
        context.clock.pause_at(start + datetime.timedelta(hours=1))
        self.page = context.new_page()

    def open(self, address):
        self.page.goto(address)
        return self.awaits()

    def reload(self):
        self.page.reload()
        return self.awaits()

    def awaits(self):
        """What the page waits for, once it has heard from the server."""
        return self.page.evaluate(_SETTLED, TIMEOUT_MS)

    def wait(self, ms):
        self.page.clock.run_for(ms)
        return self.awaits()

    def until(self, *wanted):
        """Lets the others play."""
        awaits = self.awaits()
        while awaits not in wanted:
            assert awaits in ("clock", "move"), f"the page waits for {awaits}"
            awaits = self.wait(100)
        return awaits

    def press(self, button, key):
        """A considered press, and so not the second half of a double one."""
        self.page.clock.run_for(510)
        self.press_now(button, key)

    def press_now(self, button, key):
        if self.touch:
            self.page.tap(button)
        else:
            self.page.keyboard.press(key)

    def text(self, selector):
        return self.page.text_content(selector).replace("\ufe0e", "")

    def cards(self, selector):
        """Also those that are edge on, in the middle of being turned over."""
        names = "all => all.filter((card) => card.checkVisibility()).map((c) => c.dataset.card)"
        return self.page.locator(selector).evaluate_all(names)

    def go(self):
        """Starts Banka bäver, or goes on after a pause. No time passes on the card."""
        assert self.awaits() == "go"
        self.press("#pause", "g")

    def slap(self):
        self.press_now("#slap", "Space")
        return self.awaits()

    def saved_record(self, folder):
        self.page.clock.run_for(510)
        with self.page.expect_download() as download:
            self.page.tap("#save") if self.touch else self.page.press("#save", "Enter")
        download.value.save_as(folder / "game.json")
        return Record.load(folder / "game.json")

    def in_view(self, selector):
        """Whether all that match and are drawn lie wholly on screen, with nothing over them."""
        return self.page.locator(selector).filter(visible=True).evaluate_all(_IN_VIEW)


def played(room):
    """The user's actions so far, and the times of those that were timed."""
    record = room.table._env.record()
    steps = zip(record.replay(), record.actions, strict=False)
    own = [action for env, action in steps if env.agent_selection == "player_0"]
    return own, list(record.slap_ms.values())
