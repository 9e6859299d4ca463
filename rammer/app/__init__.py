"""The web page for chairs who do not use a terminal."""
