//! Exactly which server was checked.

use std::fs;
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::Launch;

/// The SHA-256 of the program, and of each file in its arguments, such as a script. A runtime can be 100 MB, so
/// this is worked out beside the checks.
pub fn program_hashes(launch: &Launch) -> JoinHandle<Value> {
    let paths: Vec<_> = files(launch).collect();
    let describe = |path: PathBuf| json!({"path": path.to_string_lossy(), "sha256": sha256(&path)});
    thread::spawn(move || paths.into_iter().map(describe).collect())
}

/// The npm package that the server came from, as its lockfile records it.
pub fn npm_package(launch: &Launch, home: &Path) -> Option<Value> {
    fetched_by_npx(home).or_else(|| files(launch).find_map(|file| installed(&file)))
}

fn files(launch: &Launch) -> impl Iterator<Item = PathBuf> {
    let words = launch.arguments.iter().map(Path::new).filter(|path| path.is_absolute());
    let paths = std::iter::once(launch.program.as_path()).chain(words);
    paths.filter(|path| path.is_file()).filter_map(|path| path.canonicalize().ok())
}

/// npx installs into the home that the lab gave it.
fn fetched_by_npx(home: &Path) -> Option<Value> {
    let project = fs::read_dir(home.join(".npm/_npx")).ok()?.next()?.ok()?.path();
    let manifest = read_json(&project.join("package.json"))?;
    locked(&project, manifest["dependencies"].as_object()?.keys().next()?)
}

fn installed(script: &Path) -> Option<Value> {
    let modules = script.ancestors().find(|folder| folder.ends_with("node_modules"))?;
    let mut parts = script.strip_prefix(modules).ok()?.iter().filter_map(|part| part.to_str());
    let name = match parts.next()? {
        scope if scope.starts_with('@') => format!("{scope}/{}", parts.next()?),
        name => name.to_owned(),
    };
    locked(modules.parent()?, &name)
}

fn locked(project: &Path, name: &str) -> Option<Value> {
    let lockfile = project.join("package-lock.json");
    let lock = read_json(&lockfile)?;
    let entry = lock["packages"].get(format!("node_modules/{name}"))?;
    Some(json!({
        "name": name,
        "version": entry["version"],
        "integrity": entry["integrity"],
        "lockfileSha256": sha256(&lockfile),
    }))
}

fn read_json(path: &Path) -> Option<Value> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

fn sha256(path: &Path) -> Option<String> {
    Some(Sha256::digest(fs::read(path).ok()?).iter().map(|byte| format!("{byte:02x}")).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_is_traced_to_its_lockfile_entry() {
        let project = tempfile::tempdir().unwrap();
        let script = project.path().join("node_modules/@scope/files/dist/index.js");
        fs::create_dir_all(script.parent().unwrap()).unwrap();
        fs::write(&script, "abc").unwrap();
        let lock = json!({"packages": {"node_modules/@scope/files": {"version": "1.2.3", "integrity": "sha512-x"}}});
        fs::write(project.path().join("package-lock.json"), lock.to_string()).unwrap();
        let launch = Launch {
            for_roots: &[],
            program: "no-such-node".into(),
            arguments: vec![script.to_str().unwrap().into()],
            passed_on: Vec::new(),
        };

        let package = npm_package(&launch, project.path()).unwrap();
        assert_eq!(package["name"], "@scope/files");
        assert_eq!(package["integrity"], "sha512-x");
        assert_eq!(package["lockfileSha256"].as_str().unwrap().len(), 64);
        assert_eq!(
            program_hashes(&launch).join().unwrap()[0]["sha256"],
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
        );
    }
}
