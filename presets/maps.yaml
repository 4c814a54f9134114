# The families that can learn from masks. Give the photos as `source`, and their masks as `masks`.
dataset: folder
methods: {descriptors: [mlbp], s3c: [s3c], combined: [], deep: [], frozen: [frozen]}
