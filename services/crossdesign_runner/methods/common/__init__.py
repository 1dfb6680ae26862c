"""Code that the methods of more than one task share."""
