"""For each game, why one move is better than another, as the coach's playouts show it."""
