//! Tests of the public interface, as one binary so that it is linked once.

mod conformance;
mod explanations;
mod files;
mod made;
mod svm;
mod tuning;
