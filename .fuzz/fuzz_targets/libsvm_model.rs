#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    mercer_libsvm::probe(data, &mercer_fuzz::context());
});
