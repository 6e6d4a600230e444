"""All that a person sees: the commands and the screen."""
