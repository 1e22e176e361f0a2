pub(crate) mod libsvm;
