"""Pictures in a terminal: detection, encoders, flow control and the input filter."""
