//! `stage = true` for the users of one server.

use super::service::{Service, user};
use crate::support::{Disk, assert_has};

#[test]
fn each_user_has_a_stage_of_their_own_which_the_operator_applies() {
    let disk = Disk::new();
    let users = [user(&disk, "ana"), user(&disk, "bob")].map(|table| table + "stage = true\n");
    let service = Service::start(&disk, &(users.concat() + &user(&disk, "cyn")));
    let [ana, bob, cyn] = ["ana", "bob", "cyn"].map(|name| service.user(name));
    assert_has(ana.write("a.txt", "ana's").notice(), &["Staged"]);
    bob.write("a.txt", "bob's").ok();
    cyn.write("a.txt", "not staged").ok();
    assert_eq!(ana.read("a.txt").ok(), "ana's");
    let on_disk = || ["ana", "bob", "cyn"].map(|name| disk.exists(&format!("users/{name}/a.txt")));
    assert_eq!(on_disk(), [false, false, true]);

    assert!(disk.run(&["apply", "--user", "ana"]).status.success());
    assert_eq!(on_disk(), [true, false, true]);
    assert_eq!((disk.read("users/ana/a.txt").as_str(), bob.read("a.txt").ok()), ("ana's", "bob's"));
}
