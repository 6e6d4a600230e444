"""Pictures to vectors: backbones, devices and the cache."""
