#![no_main]

use mercer::data::Molecule;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(molecule) = text.parse::<Molecule>() {
        assert_eq!(molecule.to_string().parse::<Molecule>().unwrap(), molecule);
    }
});
