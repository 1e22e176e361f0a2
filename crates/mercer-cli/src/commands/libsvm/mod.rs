//! `mercer libsvm`.

/// LIBSVM's three programs, with their flags, defaults and files
#[derive(clap::Args)]
pub(crate) struct Libsvm {}

impl Libsvm {
    pub(super) fn run(self) -> mercer::Result<()> {
        Err(mercer::Error::usage("give train, predict or scale"))
    }
}
