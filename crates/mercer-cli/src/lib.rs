//! Part of Mercer.
