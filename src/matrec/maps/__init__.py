"""Material maps: a class for every pixel, learned from masks or taken from a model of whole photos."""
