//! Several people work at random on one repository, while the server is killed at random moments.
//! `KILLS` sets how often, and `SEED` the order of things.

mod caller;

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use overpane_e2e::processes;
use overpane_e2e::repo::Repo;
use overpane_e2e::server::{Server, eventually};
use overpane_e2e::stand_in::with_agents;
use overpane_shared::checkpoints::Cause;
use rustix::process::{Signal, kill_process};

use self::caller::{Caller, Version, versions};
use super::work::Work;

const CALLERS: usize = 3;

/// What all callers know.
#[derive(Default)]
struct Ledger {
    /// Every line that anybody wrote, with its file.
    written: Mutex<BTreeSet<(String, String)>>,
    /// Files that a merge was said to have taken to the base. Nobody ever removes one.
    landed: Mutex<BTreeSet<String>>,
    /// How many requests to change something have been sent.
    actions: AtomicUsize,
}

impl Ledger {
    #[track_caller]
    fn assert_all_was_written(&self, repo: &Repo) {
        let written = self.written.lock().unwrap();
        for (path, text) in versions(repo) {
            assert!(!text.is_empty(), "nobody emptied {path} in {}", repo.folder());
            for line in text.lines().filter(|line| !line.starts_with(['<', '=', '>', '|'])) {
                let is_known = written.contains(&(path.clone(), line.to_owned()));
                assert!(is_known, "nobody wrote {line:?} to {path} in {}", repo.folder());
            }
        }
    }
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// A git outlives the server that ran it.
fn until_git_has_ended(server: &Server) {
    let is_ours = |pid: &_| {
        processes::status(*pid, "Name").is_some_and(|name| name.starts_with("git"))
            && processes::folder(*pid).is_some_and(|folder| folder.starts_with(server.home()))
    };
    eventually(|| processes::all().find(is_ours).map_or(Ok(()), |pid| Err(format!("git as {pid:?}"))));
}

/// All that the checkpoints of removals give when they are restored.
fn restorable(work: &Work) -> BTreeSet<Version> {
    let mut found = BTreeSet::new();
    for checkpoint in work.checkpoints().iter().filter(|it| it.cause.is_removal() && it.cause != Cause::Note)
    {
        // A redo would keep later changes, or refuse.
        let extent = (checkpoint.cause != Cause::Undo).then_some("--only-removed");
        work.ok(&[&["restore", &checkpoint.id.to_string()], extent.as_slice()].concat());
        found.extend(versions(work));
    }
    found
}

#[test]
fn no_version_is_lost_no_change_is_invented_and_no_repository_is_harmed() {
    let (kills, seed) = (setting("KILLS", 8), setting("SEED", 1));
    let mut random = fastrand::Rng::with_seed(seed);
    let mut server = with_agents();
    let ledger = Ledger::default();
    let first =
        [(".gitignore", "*.db"), ("own", "committed"), ("shared", "first"), ("own", "a person's edit")];
    ledger.written.lock().unwrap().extend(first.map(|(path, line)| (path.to_owned(), line.to_owned())));
    let project = Repo::with(&server, "shop", &first[..3]);
    project.git(&["config", "gc.auto", "0"]);
    project.write(first[3].0, first[3].1);
    let start = |number| Caller::new(&Work::new(&server, &project, &format!("task-{number}")), random.fork());
    let mut callers: Vec<Caller> = (0..CALLERS).map(start).collect();

    for _ in 0..kills {
        let last = ledger.actions.load(Ordering::Relaxed) + random.usize(10..40);
        thread::scope(|scope| {
            let (server, ledger) = (&server, &ledger);
            let threads: Vec<_> =
                callers.iter_mut().map(|it| scope.spawn(move || it.work(server, ledger))).collect();
            while ledger.actions.load(Ordering::Relaxed) < last && !threads.iter().any(|it| it.is_finished())
            {
                thread::sleep(Duration::from_millis(1));
            }
            // Somewhere within the last action.
            thread::sleep(Duration::from_millis(random.u64(..150)));
            kill_process(server.pid(), Signal::KILL).unwrap();
        });
        server.crash();
        until_git_has_ended(&server);
        server.serve();
        callers.iter_mut().for_each(|caller| caller.recover(&server, &ledger));
        let project = Repo::at(&server, server.home().join("shop"));
        assert_eq!(project.git(&["status", "--porcelain", "--branch"]), "## main\n M own");
        ledger.assert_all_was_written(&project);
        for path in &*ledger.landed.lock().unwrap() {
            assert!(project.has(path), "main has lost {path}");
        }
    }

    let mut restored = 0;
    for caller in &callers {
        let work = Work::of(&server, caller.task);
        if work.condition().underway().is_some() {
            work.ok(&["abort"]);
        }
        let found = restorable(&work);
        let lost: Vec<_> = caller.removed.difference(&found).collect();
        assert!(lost.is_empty(), "{} cannot restore {lost:#?}", work.folder());
        restored += caller.removed.len();
    }
    let home = Repo::at(&server, server.home());
    let check =
        "for each in shop/.git state/checkpoints/*.git; do git --git-dir $each fsck --no-dangling 2>&1; done";
    let complaints = home.sh(check);
    assert!(complaints.lines().all(|line| line.starts_with("notice:")), "{complaints}");
    println!("{} actions, {restored} versions restored", ledger.actions.into_inner());
    assert!(restored > 0);
}
