# Frozen backbones on FMD, by 10-fold cross-validation, as RADAM and VORTEX report it.
dataset: fmd
splits: {protocol: k-fold}
methods: {descriptors: [], s3c: [], deep: [], frozen: [frozen-resnet18, frozen, frozen-best]}
pooling: {statistics: [mean, token], precision: half}
variants:
  frozen:
    frozen-resnet18: {method: frozen, backbones: [resnet18.tv_in1k]}
    frozen-best:
      method: frozen
      backbones: [vit_base_patch14_reg4_dinov2.lvd142m, beitv2_base_patch16_224.in1k_ft_in22k, convnext_tiny.fb_in22k]
classify: {classifiers: [linear]}
