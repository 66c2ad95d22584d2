//! That the running program raises the kernel's wall. What the wall refuses is tested in `crates/boundary`.

use std::fs;

use batas_boundary::wall::landlock_abi;

use super::ways::{self, succeeded};
use crate::support::{Disk, Server};

/// One field of each thread's status. Landlock has none of its own, but always comes with `NoNewPrivs`.
fn of_each_thread(pid: &str, field: &str) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).unwrap();
    let statuses = threads.filter_map(|thread| fs::read_to_string(thread.unwrap().path().join("status")).ok());
    statuses
        .map(|status| status.lines().find_map(|line| line.strip_prefix(field)?.trim().parse().ok()).unwrap())
        .collect()
}

fn use_every_way(server: &mut Server, disk: &Disk) {
    for (number, way) in ways::all().iter().enumerate() {
        let folder = format!("project/{number}");
        let path = disk.path(&folder) + way.prepare(disk, &folder);
        let reply = way.call(server, disk, &path, &format!("other/{number}"));
        assert!(succeeded(&reply), "{way:?}: {reply}");
    }
}

#[test]
fn each_mode_seals_what_it_says_and_every_tool_still_works() {
    if landlock_abi().is_none() || of_each_thread("self", "NoNewPrivs:").contains(&1) {
        return batas_testing::cannot_run("this kernel has no Landlock, or the tests already run confined");
    }
    let own_filters = of_each_thread("self", "Seccomp_filters:")[0];
    for (mode, some_sealed, all_sealed) in [("off", false, false), ("auto", true, false), ("strict", true, true)] {
        let disk = Disk::new();
        disk.mkdir("other");
        let mut server = disk.serve(&["project", "other", "--sandbox", mode]);
        use_every_way(&mut server, &disk);
        let pid = server.child.id().to_string();
        let sealed = of_each_thread(&pid, "NoNewPrivs:");
        assert_eq!((sealed.contains(&1), !sealed.contains(&0)), (some_sealed, all_sealed), "{mode}");
        assert!(of_each_thread(&pid, "Seccomp_filters:").iter().all(|&count| (count > own_filters) == all_sealed));
    }
}
