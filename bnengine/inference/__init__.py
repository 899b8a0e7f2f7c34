"""What follows from a network: effects, stability, simulation."""
