//! Models assembled from functions that were fitted elsewhere.
