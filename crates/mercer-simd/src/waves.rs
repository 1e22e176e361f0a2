//! Sines and cosines.
