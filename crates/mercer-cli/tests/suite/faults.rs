//! Interruptions, closed pipes and failing writes.
#![cfg(unix)]

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::Desk;

#[test]
fn ctrl_c_ends_with_130_and_leaves_no_file() {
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
            .args(["-INT", &child.id().to_string()])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!((child.wait().unwrap().code(), desk.files()), (Some(130), 2));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let desk = Desk::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    for line in [
        "gram bags.csv --drop donor --quiet",
        "gram bags.csv --drop donor --quiet -o -",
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
