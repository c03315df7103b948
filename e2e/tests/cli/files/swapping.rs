//! Requests while a folder, or a file, keeps changing places with a link that leaves the task.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};

use rustix::fs::{CWD, RenameFlags, renameat_with};

use super::*;

const ROUNDS: usize = 100;

/// Swaps until it is dropped.
struct Swapper(Arc<AtomicBool>, Option<JoinHandle<()>>);

impl Swapper {
    fn start(root: &Path, pairs: [(&str, &str); 2]) -> Self {
        let pairs = pairs.map(|(one, other)| (root.join(one), root.join(other)));
        let stop = Arc::new(AtomicBool::new(false));
        let is_stopped = stop.clone();
        let thread = thread::spawn(move || {
            while !is_stopped.load(Ordering::Relaxed) {
                for (one, other) in &pairs {
                    renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE).unwrap();
                }
            }
        });
        Self(stop, Some(thread))
    }
}

impl Drop for Swapper {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
        let ended = self.1.take().unwrap().join();
        assert!(ended.is_ok() || thread::panicking());
    }
}

fn contents(folder: &Path) -> Vec<(String, Option<String>)> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut all: Vec<_> =
        paths.map(|path| (path.display().to_string(), fs::read_to_string(path).ok())).collect();
    all.sort();
    all
}

#[tokio::test]
async fn a_link_that_is_swapped_in_is_never_followed() {
    let server = Server::start();
    let repo = Repo::with(&server, "shop", &[("a", "a")]);
    for (name, text) in
        [("read", "PRIVATE"), ("PRIVATE", ""), ("same", "same"), ("moved", ""), ("deleted", "")]
    {
        server.write(&format!("elsewhere/{name}"), text);
    }
    for (name, text) in [("folder/read", "own"), ("folder/same", "same"), ("file", "own")] {
        repo.write(name, text);
    }
    let outside = server.home().join("elsewhere");
    symlink(&outside, repo.path.join("folder-link")).unwrap();
    symlink(outside.join("read"), repo.path.join("file-link")).unwrap();
    let (files, before) = (Files::of(&server, &repo.path), contents(&outside));
    let version = ok(files.get("", "folder/same")).await["version"].clone();
    let inode = || std::os::unix::fs::MetadataExt::ino(&fs::metadata(outside.join("same")).unwrap());
    let first_inode = inode();

    let _swapper = Swapper::start(&repo.path, [("folder", "folder-link"), ("file", "file-link")]);
    let (mut served, mut turned_down) = (0, 0);
    for round in 0..ROUNDS {
        let mut requests = vec![
            files.get("", "folder/read"),
            files.get("", "file"),
            files.get("/download", "folder/read"),
            files.get("/download", "file"),
            files.call(Method::GET, "/files/search", &[("query", "private")]),
            files.call(Method::GET, "/files/names", &[("query", "private")]),
            files.save("folder/same", "same", &version),
            files.create(&format!("folder/new-{round}"), ""),
            files.call(Method::POST, "/files/folder", &[("path", &format!("folder/made-{round}/below"))]),
            files.rename("folder/moved", "taken"),
            files.rename(&format!("folder/new-{round}"), &format!("folder/renamed-{round}")),
            files.delete("folder/deleted"),
            files.call(Method::POST, "/tree", &[]).json(&json!({"folders": ["folder"]})),
        ];
        if round % 4 == 0 {
            requests.push(files.call(
                Method::GET,
                "/diff",
                &[("path", "folder/read"), ("scope", "uncommitted")],
            ));
        }
        for request in requests {
            let response = request.send().await.unwrap();
            *(if response.status() == 200 { &mut served } else { &mut turned_down }) += 1;
            let (url, body) = (response.url().clone(), response.text().await.unwrap());
            assert!(!body.contains("PRIVATE"), "{url}: {body}");
        }
        assert_eq!((contents(&outside), inode()), (before.clone(), first_inode));
    }
    // Three searches and listings of each round succeed either way, and two requests never do.
    assert!(served > 3 * ROUNDS && turned_down > 2 * ROUNDS, "{served} served, {turned_down} turned down");
}
