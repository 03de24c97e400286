"""The browser table. The engine runs the game, and the page shows the frames that it is sent."""
