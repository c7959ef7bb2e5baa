"""Questions about all the states that the start can reach."""
