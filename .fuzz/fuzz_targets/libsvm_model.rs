#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    mercer_cli::probe_libsvm(data, &mercer_fuzz::context());
});
