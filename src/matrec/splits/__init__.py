"""Which photos belong together, and which are held out from training."""
