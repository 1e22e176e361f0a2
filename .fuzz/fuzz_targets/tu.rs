#![no_main]

const NAMES: [&str; 5] = [
    "G_graph_indicator.txt",
    "G_A.txt",
    "G_graph_labels.txt",
    "G_node_labels.txt",
    "G_edge_labels.txt",
];

// The input is the files of a folder, with `|` between them.
libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let files: Vec<_> = NAMES
        .into_iter()
        .zip(data.split(|&byte| byte == b'|'))
        .collect();
    mercer_fuzz::read(&files, ".", &[]);
});
