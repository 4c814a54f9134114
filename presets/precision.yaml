# What int8 and the quick preset's size cost in accuracy, for any data set.
methods: {descriptors: [], s3c: [], deep: [], frozen: [frozen-float32, frozen, frozen-quick]}
variants:
  frozen:
    frozen-float32: {method: frozen, precision: float32}
    frozen-quick: {method: frozen, sizes: [160]}
classify: {classifiers: [linear]}
