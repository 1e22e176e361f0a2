//! Lists that grow by one file and one line.

/// Declares each of some modules, and a list of the constant `$item` that each of them defines.
///
/// `cargo fmt` does not follow a module that a macro declares, so `.ci/run` gives rustfmt those
/// files by name.
macro_rules! register {
    ($(#[$doc:meta])* $list:ident: [$item:ident: $type:ty] = [$($module:ident,)*]) => {
        $(pub(crate) mod $module;)*

        $(#[$doc])*
        pub(crate) const $list: &[&$type] = &[$(&$module::$item),*];
    };
}
pub(crate) use register;
