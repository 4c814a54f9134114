"""A model as one ONNX file, from an image of any size to probabilities and familiarity."""
