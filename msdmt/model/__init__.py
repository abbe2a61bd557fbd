"""The MSDMT network and its training loop, on NumPy arrays."""
