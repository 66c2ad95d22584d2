//! Confinement cannot be undone, so the test starts itself again to try it.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::UdpSocket;
use std::process::Command;

use batas_documents::limits::CHILD_MEMORY_BYTES;

const FILE_VARIABLE: &str = "BATAS_CONFINEMENT_TEST_FILE";

#[test]
fn a_confined_process_can_only_compute() {
    if let Some(path) = std::env::var_os(FILE_VARIABLE) {
        let mut open = File::options().read(true).write(true).open(&path).unwrap();
        super::confine().unwrap();
        let allowed = [
            File::open(&path).is_ok(),
            fs::metadata(&path).is_ok(),
            fs::remove_file(&path).is_ok(),
            open.read(&mut [0]).is_ok(),
            open.write(b"x").is_ok(),
            UdpSocket::bind("127.0.0.1:0").is_ok(),
            Command::new("/bin/true").status().is_ok(),
            std::hint::black_box(Vec::<u8>::new()).try_reserve(CHILD_MEMORY_BYTES).is_ok(),
        ];
        println!("allowed: {allowed:?}");
        std::process::exit(0);
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "kept").unwrap();
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["a_confined_process_can_only_compute", "--nocapture"])
        .env(FILE_VARIABLE, file.path())
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(printed.contains(&format!("allowed: {:?}", [false; 8])), "{output:?}");
    assert_eq!(fs::read(&file).unwrap(), b"kept");
}
