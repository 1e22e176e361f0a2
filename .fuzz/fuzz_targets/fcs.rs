#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    mercer_fuzz::read(&[("a.fcs", data)], "a.fcs", &[]);
    mercer_fuzz::read(
        &[("a.fcs", data)],
        "a.fcs",
        &[("compensate", "yes"), ("arcsinh", "5"), ("missing", "drop")],
    );
});
