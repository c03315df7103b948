//! Whatever overpane removes or overwrites can be restored.

use overpane_e2e::repo::Repo;
use overpane_e2e::server::Server;
use overpane_shared::checkpoints::Cause;
use serde_json::json;

use super::work::Work;
use super::{ODD, lines};
use crate::assert_has;

fn shop(server: &Server) -> Work<'_> {
    let files =
        [(ODD, "1\n"), ("gone", "1\n"), ("moved", &*lines(&[])), (".gitignore", "*.db\nnode_modules\n")];
    Work::new(server, &Repo::with(server, "shop", &files), "fix")
}

#[test]
fn a_discard_is_taken_back_without_touching_what_came_after_it() {
    let server = Server::start();
    let work = shop(&server);
    work.write(ODD, "2\r\n");
    work.sh("rm gone; mv moved there; mkdir new; echo 1 >new/key; chmod 600 new/key; ln -s nowhere link
        head -c 17000000 /dev/zero >large");
    let mut wanted = work.files();
    let kept = work.ask("POST", "/discard", work.all_changes());
    assert_eq!(work.git(&["status", "--porcelain"]), "");
    work.write("later", "1\n");
    wanted.extend(work.files().remove_entry("later"));
    work.take_back(&kept);
    assert_eq!(work.files(), wanted);
    assert_has(&work.ok(&["checkpoints"]), &["Discarded", "Restored"]);
}

#[test]
fn a_discard_keeps_the_staged_text_too() {
    let server = Server::start();
    let work = shop(&server);
    work.sh("echo staged | tee gone >new; git add .; echo 'on disk' | tee gone >new");
    let kept = work.ask("POST", "/discard", work.all_changes());
    work.ok(&["restore", &work.last(Cause::Staged), "--only-removed"]);
    assert_eq!(work.sh("cat gone new"), "staged\nstaged");
    work.take_back(&kept);
    assert_eq!(work.sh("cat gone new"), "on disk\non disk");
}

#[test]
fn what_is_deleted_replaced_or_saved_over_is_kept_although_it_is_ignored_or_large() {
    let server = Server::start();
    let plain = Repo::at(&server, server.home().join("plain"));
    plain.write("a", "1\n");
    for work in [shop(&server), Work::own(&server, &plain)] {
        work.sh("mkdir -p data/empty node_modules/a; head -c 17000000 /dev/zero >data/large.db; ln -s a link
            echo 1 | tee data/a node_modules/a/patched small.db >text.db; chmod 600 small.db");
        let before = work.files();
        let version = work.get("/files?path=text.db")["version"].take();
        for (cause, method, route, body) in [
            (Cause::Save, "PUT", "/files", json!({"path": "text.db", "text": "2\n", "version": version})),
            (Cause::Delete, "DELETE", "/files?path=data", json!({})),
            (Cause::Delete, "DELETE", "/files?path=link", json!({})),
            (Cause::Delete, "DELETE", "/files?path=node_modules/a/patched", json!({})),
            (Cause::Replace, "POST", "/files?path=small.db&replace=true", json!("uploaded")),
        ] {
            work.ask(method, route, body);
            assert_ne!(work.files(), before);
            work.ok(&["restore", &work.last(cause), "--only-removed"]);
            assert_eq!(work.files(), before, "{method} {route}");
        }
        assert_eq!(work.ask("POST", "/files?path=fresh", json!(1)), json!({"checkpoint": null}));
    }
}

#[test]
fn a_restore_puts_every_file_back_and_keeps_what_it_overwrites() {
    let server = Server::start();
    let work = shop(&server);
    work.sh("echo 1 >local.db");
    let (then, checkpoint) = (work.files(), work.ask("POST", "/checkpoints", json!({}))["id"].to_string());
    work.sh("rm gone; mkdir gone; echo 1 | tee gone/ignored.db moved >new; git add .; git commit -qm Later");
    work.refuses(&["restore", &checkpoint], &["in the way", "gone/ignored.db"]);
    work.sh("mv gone/ignored.db gone/plain");
    let (now, head) = (work.files(), work.git(&["rev-parse", "HEAD"]));
    let restored = work.json(&["restore", &checkpoint]);
    assert_eq!((work.files(), work.git(&["rev-parse", "HEAD"])), (then, head));
    assert_eq!(work.json(&["restore", &checkpoint])["checkpoint"], json!(null));
    work.take_back(&restored);
    assert_eq!(work.files(), now);

    let other = Work::new(&server, &work, "other");
    other.refuses(&["restore", &checkpoint], &["checkpoint"]);
    work.refuses(&["restore", "999"], &["999"]);
}

#[test]
fn a_restore_writes_nothing_through_a_link_that_has_taken_a_folders_place() {
    let server = Server::start();
    let work = shop(&server);
    work.write("dir/file", "the task's\n");
    let kept = work.ask("DELETE", "/files?path=dir/file", json!({}));
    server.write("outside/file", "not the task's\n");
    work.sh("rm -rf dir; ln -s ~/outside dir");
    work.said(&["restore", &kept["checkpoint"].to_string(), "--only-removed"]);
    assert_eq!(work.sh("cat ~/outside/file"), "not the task's");
}

#[test]
fn a_discarded_note_comes_back() {
    let server = Server::start();
    let work = shop(&server);
    let note = work.ask("POST", "/notes", json!({"text": "Plums\nare dear"}));
    let kept = work.ask("DELETE", &format!("/notes/{}", note["id"]), json!({}));
    assert_eq!(
        (work.get("/notes"), &work.checkpoints()[0].paths[..]),
        (json!([]), &["Plums".to_owned()][..])
    );
    let before = work.files();
    work.ok(&["restore", &kept["checkpoint"].to_string()]);
    assert_eq!((&work.get("/notes")[0]["text"], work.files()), (&json!("Plums\nare dear"), before));
}

#[test]
fn nothing_is_removed_while_it_cannot_be_kept() {
    let server = Server::start();
    let work = shop(&server);
    work.write("precious", "1\n");
    work.sh("rm -rf ~/state/checkpoints; touch ~/state/checkpoints");
    let before = work.state();
    assert_ne!(work.call("POST", "/discard", work.all_changes()).0, 200);
    assert_ne!(work.call("DELETE", "/files?path=precious", json!({})).0, 200);
    work.fails(&["archive", "--force"], &[]);
    assert_eq!(work.state(), before);

    work.sh("rm ~/state/checkpoints");
    for _ in 0..2 {
        work.take_back(&work.ask("POST", "/discard", work.all_changes()));
        assert_eq!(work.state(), before);
        work.sh("rm -r ~/state/checkpoints");
    }
}
