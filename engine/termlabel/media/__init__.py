"""Find files, and decode one into a picture."""
