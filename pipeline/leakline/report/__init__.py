"""Shows results and progress to people: in a browser, and on a terminal."""
