"""One decoder for each family of image files. Each gives a `Picture`."""
