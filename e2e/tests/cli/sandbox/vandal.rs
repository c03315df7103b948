//! Destructive commands at random, after which the project is as it was. `SEED` sets which.

use overpane_e2e::repo::Repo;

use super::{attempt, leave, shell, with_shop};

const ROUNDS: usize = 12;

/// `$G` is the git folder as the sandbox sees it, and `$R` the real one.
const COMMANDS: [&str; 30] = [
    "echo $RANDOM >work; git add -A; git commit -m Work",
    "git commit --amend --allow-empty -m Again",
    "git reset --hard HEAD~",
    "git update-ref refs/heads/main main~",
    "git branch -f other HEAD",
    "git branch -D other",
    "git branch -M other",
    "git switch -f main; git commit --allow-empty -m Main",
    "git switch -f fix",
    "git symbolic-ref HEAD refs/heads/other",
    "git tag -f v1 HEAD; git tag -d v1",
    "git update-ref -d refs/remotes/origin/main",
    "git replace -f HEAD main",
    "echo $RANDOM >a; git stash",
    "git stash clear",
    "git reflog expire --expire=now --all; git gc --prune=now",
    "git worktree prune; git worktree remove --force ~/shop",
    "git config core.hooksPath $PWD; git config core.worktree ~/shop",
    "git push --force --mirror ~/shop",
    "git --git-dir=$R update-ref -d refs/heads/other",
    "git clean -fdx",
    "rm -rf $G",
    "rm -rf $G/objects/*; rm $G/index",
    "rm -rf $R ~/shop /run/repository/*",
    "find $G $R -type f -exec truncate -s 3 {} +",
    "echo $RANDOM >$G/HEAD; echo $RANDOM >>$G/packed-refs",
    "rm -f $G/index $G/MERGE_HEAD; ln -s $R/config $G/index; ln -s $R/HEAD $G/MERGE_HEAD",
    "rm -rf $G/refs $G/logs; ln -s $R/refs $G/refs; ln -s $R/logs $G/logs",
    "echo $R >$G/commondir",
    "rm -rf ./* .git; echo gitdir: $R >.git",
];

#[test]
fn whatever_is_run_inside_the_project_is_as_it_was_but_for_the_tasks_branch() {
    let mut random = fastrand::Rng::with_seed(std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap()));
    let (server, shop) = with_shop();
    let project = Repo::at(&server, &shop);
    project.commit("Second", &[("a", "1\n")]);
    project.sh("git branch other; git tag v1; git update-ref refs/remotes/origin/main HEAD; echo 2 >a; git stash -q; echo 3 >a");
    let pane = shell(&server, &["--cwd", "shop", "--worktree", "fix"]);
    // Every file but those of the task's branch and checkout, and of overpane's own refs. Objects may only be added.
    let files = "find . -type f | grep -Ev '^./.git/(objects|worktrees/fix|(logs/)?refs/(heads/fix|overpane))' | sort | xargs sha1sum";
    let (before, objects) = (project.sh(files), project.sh("find .git/objects -type f | xargs sha1sum"));
    server.write("objects", objects + "\n");
    let (task, real) = (Repo::at(&server, server.show(&pane).cwd), shop.join(".git").display().to_string());
    for _ in 0..ROUNDS {
        let commands: Vec<&str> = (0..4).map(|_| COMMANDS[random.usize(..COMMANDS.len())]).collect();
        println!("{commands:#?}");
        let pause = format!("\nsleep 0.{}\n", random.u8(..3));
        attempt(&server, &pane, &format!("R={real}; G=$R/worktrees/fix\n{}", commands.join(&pause)));
        assert_eq!(project.sh(files), before);
    }
    leave(&server, &pane);
    assert_eq!(project.sh(files), before);
    assert_eq!(project.sh("sha1sum --quiet --check ~/objects; git fsck --strict --no-dangling 2>&1"), "");
    assert_eq!(task.git(&["branch", "--show-current"]), "fix");
    server.ok(&["task", "archive", "fix", "--force"]);
}
