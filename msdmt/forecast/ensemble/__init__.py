"""`lightgbm` and `msdmt_plus`: trees and a network on tabular features, blended and calibrated."""
