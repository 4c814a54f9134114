# For lines that need speed: the default method at 160 pixels, in half the time and a point or two lower.
methods: {descriptors: [], s3c: [], deep: [], frozen: [frozen]}
pooling: {sizes: [160]}
classify: {classifiers: [linear]}
