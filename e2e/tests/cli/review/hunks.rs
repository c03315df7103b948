//! Single hunks, staged and discarded.

use overpane_e2e::repo::Repo;
use overpane_e2e::server::Server;
use overpane_shared::review::Staged::{self, No, Partly, Wholly};
use serde_json::{Value, json};

use super::{ODD, Reviewer, numbers};

impl Reviewer<'_> {
    async fn hunks(&self) -> Vec<Staged> {
        self.diff(ODD).await.hunks.unwrap().all.iter().map(|hunk| hunk.staged).collect()
    }

    async fn wish(&self, hunk: usize, action: &str) -> Value {
        let hunks = self.diff(ODD).await.hunks.unwrap();
        json!({"path": ODD, "version": hunks.version, "first": hunks.all[hunk].first, "action": action})
    }

    async fn on_hunk(&self, hunk: usize, action: &str) -> Value {
        self.post("/hunks", self.wish(hunk, action).await).await
    }

    fn index(&self) -> String {
        self.work.git(&["show", &format!(":{ODD}")])
    }
}

#[tokio::test]
async fn one_hunk_is_staged_unstaged_or_discarded_and_the_file_keeps_its_line_endings() {
    let server = Server::start();
    let project =
        Repo::with(&server, "shop", &[(".gitattributes", "*.rs text eol=crlf\n"), (ODD, &numbers(40))]);
    let ada = Reviewer::at_task(&server, &project);
    let edited = |edits: &[(&str, &str)]| {
        edits.iter().fold(numbers(40), |text, (old, new)| text.replacen(old, new, 1))
    };
    let (top, middle, end) =
        (("line 1\n", "first\nand more\n"), ("line 20\n", ""), ("line 40\n", "no ending"));
    ada.work.write(ODD, edited(&[top, middle, end]).replace('\n', "\r\n"));
    assert_eq!(ada.hunks().await, [No, No, No]);

    ada.on_hunk(2, "stage").await;
    ada.on_hunk(0, "stage").await;
    assert_eq!((ada.hunks().await, ada.index()), (vec![Wholly, No, Wholly], edited(&[top, end])));
    ada.on_hunk(0, "unstage").await;
    assert_eq!((ada.hunks().await, ada.index()), (vec![No, No, Wholly], edited(&[end])));

    // What was seen is no longer what is there.
    let (stale, later) = (ada.wish(2, "discard").await, ("line 40\n", "another ending\n"));
    let before = edited(&[top, middle, later]).replace('\n', "\r\n");
    ada.work.write(ODD, &before);
    ada.refused("/hunks", stale, &["has changed since it was shown"]).await;
    assert_eq!(ada.hunks().await, [No, No, Partly]);

    let kept = ada.on_hunk(2, "discard").await;
    assert_eq!(ada.work.read(ODD), edited(&[top, middle]).replace('\n', "\r\n"));
    assert_eq!(ada.index(), numbers(40).trim_end());
    ada.post("/restore", json!({"checkpoint": kept["checkpoint"], "only_removed": true})).await;
    assert_eq!(ada.work.read(ODD), before);

    // The agent has written other endings than a checkout does.
    ada.work.write(ODD, edited(&[top, middle]));
    ada.on_hunk(0, "discard").await;
    assert_eq!(ada.work.read(ODD), edited(&[middle]));

    ada.commit_all("All").await;
    assert_eq!(ada.diff(ODD).await.hunks, None);
}

#[tokio::test]
async fn staging_every_hunk_in_any_order_stages_the_file_where_lines_repeat() {
    let (server, mut random) = (Server::start(), fastrand::Rng::with_seed(7));
    let lines: Vec<String> = (0..150).map(|_| format!("{}\n", random.u8(..3))).collect();
    let ada = Reviewer::at_task(&server, &Repo::with(&server, "shop", &[(ODD, &lines.concat())]));
    for _ in 0..3 {
        let edit = |line: &String| match random.u8(..40) {
            0 => String::new(),
            1 => line.repeat(3),
            _ => line.clone(),
        };
        ada.work.write(ODD, lines.iter().map(edit).collect::<String>());
        for (action, staged, text) in [("stage", Wholly, ada.work.read(ODD)), ("unstage", No, lines.concat())]
        {
            for round in 0.. {
                let left =
                    (0..).zip(ada.hunks().await).filter(|(_, now)| *now != staged).map(|(hunk, _)| hunk);
                let Some(hunk) = random.choice(left.collect::<Vec<_>>()) else { break };
                ada.on_hunk(hunk, action).await;
                assert!(round < 30, "it does not end");
            }
            assert_eq!(ada.index(), text.trim_end());
        }
    }
}
