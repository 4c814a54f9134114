"""`matrec compare`: runs and rows side by side, from the evidence that each run recorded."""
