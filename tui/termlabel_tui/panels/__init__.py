"""What the panels say: pure functions from figures and a size to lines of styled text."""
