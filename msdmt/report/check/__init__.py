"""The report of `msdmt check`: a data audit, and the paper's exploratory analysis."""
