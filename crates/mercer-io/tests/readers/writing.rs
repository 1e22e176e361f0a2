//! Output files.

use std::{fs, io};

use mercer_io::{check_outputs, write_atomic};

use crate::*;

#[test]
fn a_failed_write_leaves_the_earlier_file_and_nothing_else() {
    let desk = Desk::new();
    let path = desk.put("model", "earlier");
    let full = |out: &mut dyn io::Write| {
        out.write_all(&[0; 200_000])
            .and(Err(io::ErrorKind::StorageFull.into()))
    };
    mentions(
        &write_atomic(&path, full).unwrap_err().to_string(),
        &["cannot write", "model"],
    );
    assert_eq!(fs::read(&path).unwrap(), b"earlier");
    write_atomic(&path, |out| out.write_all(b"later")).unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"later");
    assert_eq!(fs::read_dir(desk.folder.path()).unwrap().count(), 1);
}

#[test]
fn outputs_are_checked_before_the_work() {
    let desk = Desk::new();
    let (input, folder) = (desk.put("data/G_A.txt", "1"), desk.folder.path());
    let refusal = |output: &str, input| {
        check_outputs(&[&folder.join(output)], &[input])
            .unwrap_err()
            .to_string()
    };
    fs::hard_link(&input, folder.join("link")).unwrap();
    mentions(&refusal("data/../data/G_A.txt", &input), &["also an input"]);
    mentions(&refusal("link", &input), &["also an input"]);
    mentions(
        &refusal("data/G_A.txt", input.parent().unwrap()),
        &["also an input"],
    );
    mentions(&refusal("absent/out.csv", &input), &["does not exist"]);
    mentions(&refusal("data", &input), &["folder"]);
    let twice = check_outputs(
        &[&folder.join("new.csv"), &folder.join("data/../new.csv")],
        &[],
    );
    mentions(&twice.unwrap_err().to_string(), &["two outputs"]);
    check_outputs(&[&folder.join("new.csv")], &[&input]).unwrap();
    assert!(!folder.join("new.csv").exists());
}

#[cfg(unix)]
#[test]
fn links_are_followed_and_permissions_kept() {
    use std::os::unix::fs::PermissionsExt;
    let desk = Desk::new();
    let (target, link, new) = (
        desk.put("target", ""),
        desk.folder.path().join("link"),
        desk.folder.path().join("new"),
    );
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    write_atomic(&new, |_| Ok(())).unwrap();
    assert_eq!(mode(&new), mode(&target));
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    std::os::unix::fs::symlink("target", &link).unwrap();
    write_atomic(&link, |out| out.write_all(b"x")).unwrap();
    assert!(link.is_symlink());
    assert_eq!(
        (fs::read(&target).unwrap(), mode(&target)),
        (b"x".to_vec(), 0o640)
    );
}

#[cfg(unix)]
#[test]
fn pipes_are_written_and_read_directly() {
    use std::os::fd::AsRawFd;
    let (reader, writer) = io::pipe().unwrap();
    let path = |descriptor| PathBuf::from(format!("/dev/fd/{descriptor}"));
    write_atomic(&path(writer.as_raw_fd()), |out| {
        out.write_all(&gzip("id,x\na,1\na,2\n"))
    })
    .unwrap();
    drop(writer);
    let data =
        mercer_io::read(&path(reader.as_raw_fd()), &options(""), &Context::default()).unwrap();
    assert_eq!(bags(&data).bag(0), [1.0, 2.0]);
}
