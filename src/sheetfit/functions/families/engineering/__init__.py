"""Special functions, bits, number systems, complex numbers and units."""
