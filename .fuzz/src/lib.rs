//! What the targets share: the readers take paths, so each input becomes a file.

use mercer::Context;
use mercer::data::Dataset;
use mercer_io::ReadOptions;

thread_local! {
    static CONTEXT: Context = Context::default().with_threads(1).with_memory(256 << 20);
}

/// One thread and a small memory budget.
pub fn context() -> Context {
    CONTEXT.with(Context::clone)
}

/// Puts `files` in a new folder and reads `name` in it. What can be read must also be readable like
/// itself.
pub fn read(files: &[(&str, &[u8])], name: &str, given: &[(&str, &str)]) -> Option<Dataset> {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        std::fs::write(folder.path().join(name), content).unwrap();
    }
    let mut options = ReadOptions::default();
    for (name, value) in given {
        options.set(name, value).unwrap();
    }
    let path = folder.path().join(name);
    let first = mercer_io::read(&path, &options, &context()).ok()?;
    let like = ReadOptions::default().like(first.inputs().kind(), first.columns(), first.recipe());
    let again = mercer_io::read(&path, &like, &context()).unwrap();
    assert_eq!(
        format!("{:?}", again.inputs()),
        format!("{:?}", first.inputs())
    );
    Some(first)
}
