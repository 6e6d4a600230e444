"""Labels, datasets and models, in and out."""
