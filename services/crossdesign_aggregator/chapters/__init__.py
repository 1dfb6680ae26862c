"""The parts that every report has, from the verdict down to the detail."""
