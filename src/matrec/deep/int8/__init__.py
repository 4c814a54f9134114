"""ConvNeXt in 8-bit integers, on kernels that LLVM compiles for the processor at hand. Needs no torch."""
