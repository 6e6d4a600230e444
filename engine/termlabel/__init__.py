"""Label a folder of images or sounds with few answers."""
