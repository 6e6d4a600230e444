"""One self-contained HTML page about one session, or several side by side."""
