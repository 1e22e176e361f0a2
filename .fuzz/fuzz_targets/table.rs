#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    mercer_fuzz::read(&[("a.csv", data)], "a.csv", &[]);
    mercer_fuzz::read(&[("a.csv", data)], "a.csv", &[("missing", "impute")]);
});
