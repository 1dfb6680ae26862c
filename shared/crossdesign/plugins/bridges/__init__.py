"""What runs inside another interpreter, and the values that travel there."""
