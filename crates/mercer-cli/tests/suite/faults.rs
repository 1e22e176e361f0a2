//! Interruptions, closed pipes and failing writes.
#![cfg(unix)]

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::Desk;

#[test]
fn ctrl_c_ends_with_130_and_leaves_no_file() {
    assert_eq!(interrupt("-INT"), (Some(130), 2));
}

#[test]
fn termination_ends_with_143_and_leaves_no_file() {
    assert_eq!(interrupt("-TERM"), (Some(143), 2));
}

/// The exit code of a long fit that gets this `signal`, and the number of files afterwards.
fn interrupt(signal: &str) -> (Option<i32>, usize) {
    let desk = Desk::new();
    let rows: String = (0..300_000)
        .map(|i| format!("{},{},{}\n", i % 30, ["a", "b"][i % 2], (i as f64).sin()))
        .collect();
    desk.write("big.csv", &format!("id,label,x\n{rows}"));
    let mut child = desk
        .command("fit big.csv -o m.mercer --embedding mean:error=0")
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // A first note shows that the handler is installed and the work has begun.
    let mut notes = BufReader::new(child.stderr.take().unwrap());
    notes.read_line(&mut String::new()).unwrap();
    assert!(
        Command::new("kill")
            .args([signal, &child.id().to_string()])
            .status()
            .unwrap()
            .success()
    );
    (child.wait().unwrap().code(), desk.files())
}

#[test]
fn a_closed_pipe_is_no_error() {
    let desk = Desk::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    for line in [
        "gram bags.csv --drop donor --quiet",
        "gram bags.csv --drop donor --quiet -o -",
        "gram bags.csv --drop donor --quiet -o /dev/stdout",
    ] {
        let output = desk
            .command(line)
            .stdout(writer.try_clone().unwrap())
            .output()
            .unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
    }
}

#[test]
fn a_write_that_fails_or_is_killed_leaves_the_earlier_file_whole() {
    let desk = Desk::new();
    desk.write("m.mercer", "earlier");
    // With the signal ignored, the size limit fails the write as a full disk does;
    // without, it kills the process.
    for (trap, code) in [("trap '' XFSZ;", Some(1)), ("", None)] {
        let script = format!(
            "{trap} ulimit -c 0; ulimit -f 1; exec \"$0\" fit bags.csv --drop donor -o m.mercer"
        );
        let output = Command::new("sh")
            .args(["-c", &script, env!("CARGO_BIN_EXE_mercer")])
            .current_dir(desk.path(""))
            .output()
            .unwrap();
        assert_eq!(
            (
                output.status.code(),
                std::fs::read_to_string(desk.path("m.mercer")).unwrap()
            ),
            (code, "earlier".into())
        );
        assert!(
            code.is_none() || desk.files() == 2,
            "a failed write leaves no temporary file"
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn memory_that_the_system_refuses_is_an_error() {
    let desk = Desk::new();
    let rows: String = (0..20_000).map(|i| format!("{i}\n")).collect();
    desk.write("rows.csv", &format!("x\n{rows}"));
    // The matrix takes 3.2 GB, which is within the budget but not within the limit.
    let script = "ulimit -v 2000000; exec \"$0\" gram rows.csv --threads 1 --device cpu -o k.npy";
    let output = Command::new("sh")
        .args(["-c", script, env!("CARGO_BIN_EXE_mercer")])
        .current_dir(desk.path(""))
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(
        said.contains("out of memory") && said.contains("--memory"),
        "{said}"
    );
    assert_eq!((output.status.code(), desk.files()), (Some(1), 2));
}

#[test]
fn links_answer_to_the_names_of_libsvms_programs() {
    let desk = Desk::new();
    desk.write("train.txt", "1 1:1\n1 1:2\n-1 1:-1\n-1 1:-2\n");
    assert_eq!(desk.ok("libsvm link bin").lines().count(), 3);
    let output = Command::new(desk.path("bin/svm-train"))
        .args(["-v", "2", "train.txt"])
        .current_dir(desk.path(""))
        .output()
        .unwrap();
    assert_eq!(
        String::from_utf8_lossy(&output.stdout),
        desk.ok("libsvm train -v 2 train.txt")
    );

    desk.write("svm-scale", "another program");
    desk.refuses("libsvm link .", 2, &["svm-scale", "--force"]);
    desk.ok("libsvm link . --force");
}
