#![no_main]

use mercer::data::Tree;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(tree) = text.parse::<Tree>() {
        assert_eq!(tree.to_string().parse::<Tree>().unwrap(), tree);
    }
});
