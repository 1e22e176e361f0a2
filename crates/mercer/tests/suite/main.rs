//! Tests of the public interface, as one binary so that it is linked once.

mod conformance;
mod explanations;
mod failures;
mod files;
mod honesty;
mod made;
mod svm;
mod tuning;
mod views;
