//! The list, the diffs and the viewed marks.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use overpane_shared::review::{Form, Staged};

use super::*;

#[tokio::test]
async fn both_scopes_list_what_changed_whatever_its_name() {
    let server = Server::start();
    let files =
        [(ODD, "let a = old;\n"), ("gone", "x\n"), ("moved", &numbers(20)), ("tab\tand\nbreak", "1\n")];
    let project = Repo::with(&server, "my 'shop'", &files);
    let ada = Reviewer::at_task(&server, &project);
    ada.work.commit("Edit", &[(ODD, "let a = new;\n")]);
    project.commit("Not the task's", &[("later", "x\n")]);
    fs::remove_file(ada.work.path.join("gone")).unwrap();
    fs::remove_file(ada.work.path.join("moved")).unwrap();
    ada.work.write("in here/--moved", numbers(21));
    ada.work.write("tab\tand\nbreak", "2\n");
    ada.work.write("new", "a\nb");

    let uncommitted = [
        "Deleted gone +0 -1",
        "Renamed in here/--moved +1 -0",
        "Added new +2 -0",
        "Modified tab\tand\nbreak +1 -1",
    ];
    assert_eq!(ada.listed("uncommitted").await, uncommitted);
    assert_eq!(ada.listed("branch").await, [&[&*format!("Modified {ODD} +1 -1")], &uncommitted[..]].concat());
    let changes = ada.changes("branch").await;
    assert_eq!(
        (changes.uncommitted, changes.files[0].staged, changes.files[2].staged),
        (4, None, Some(Staged::No))
    );
    assert_eq!(ada.work.git(&["diff", "--cached", "--name-only"]), "", "looking stages nothing");

    assert_eq!(ada.patch("in here/--moved").await, ["+line 21"]);
    assert_eq!(ada.patch("gone").await, ["-x"]);
    assert_eq!(ada.patch("new").await, ["+a", "+b"]);
    assert_eq!(ada.patch("tab\tand\nbreak").await, ["-1", "+2"]);
    for line in ada.lines(ODD).await {
        assert_eq!(
            (line.spans[0].start, line.spans[0].end, &line.words[..]),
            (0, 3, &[(8, 11)][..]),
            "{line:?}"
        );
    }
}

#[tokio::test]
async fn a_file_that_was_only_touched_is_not_listed_and_looking_never_writes_the_index() {
    let server = Server::start();
    let project = Repo::with(&server, "shop", &[("text", "1\n"), ("data", "\0"), ("changed", "\0")]);
    let ada = Reviewer::at_task(&server, &project);
    ada.work.commit("Change one", &[("changed", "\0\0")]);
    let index = ada.work.git(&["rev-parse", "--path-format=absolute", "--git-path", "index"]);
    let before = fs::read(&index).unwrap();
    for name in ["text", "data", "changed"] {
        fs::File::open(ada.work.path.join(name)).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    assert_eq!(ada.listed("uncommitted").await, [""; 0]);
    assert_eq!(ada.listed("branch").await, ["Modified changed +0 -0"]);
    assert_eq!(ada.get("/diff", &[("path", "text")]).await["content"], json!({"lines": []}));
    assert!(fs::read(&index).unwrap() == before);
}

#[tokio::test]
async fn what_is_not_plain_text_says_what_it_is() {
    let server = Server::start();
    let project =
        Repo::with(&server, "shop", &[("logo", "GIF89a\0old"), ("run", "x\n"), ("was a file", "x\n")]);
    let ada = Reviewer::at(&server, &project);
    project.write("logo", "GIF89a\0new");
    project.write("data", "\0\x01");
    project.write("fake.png", "<svg onload='alert(1)'/>");
    project.write("huge", "x\n".repeat(3 << 20));
    fs::set_permissions(project.path.join("run"), fs::Permissions::from_mode(0o755)).unwrap();
    let secret = server.write("outside/secret", "hidden\n");
    fs::remove_file(project.path.join("was a file")).unwrap();
    symlink(&secret, project.path.join("was a file")).unwrap();
    symlink(secret.parent().unwrap(), project.path.join("out")).unwrap();

    let image = |data: &str| Some(format!("data:image/gif;base64,{data}"));
    let images = Content::Images { old: image("R0lGODlhAG9sZA=="), new: image("R0lGODlhAG5ldw==") };
    assert_eq!(ada.diff("logo").await.content, images);
    assert_eq!(
        (ada.change("branch", "data").await.form, ada.diff("data").await.content),
        (Form::Binary, Content::Binary)
    );
    assert_eq!(ada.patch("fake.png").await, ["+<svg onload='alert(1)'/>"]);
    let huge = ada.diff("huge").await;
    assert_eq!((huge.content, huge.new.unwrap().bytes), (Content::TooLarge, 6 << 20));
    let run = ada.diff("run").await;
    assert_eq!((run.content, &*run.new.unwrap().mode), (Content::Lines(Vec::new()), "100755"));
    assert_eq!(ada.patch("was a file").await, ["-x".to_owned(), format!("+{}", secret.display())]);

    let outside = secret.to_str().unwrap();
    let paths = [
        ("../outside/secret", "not a path inside"),
        (outside, "not a path inside"),
        ("out/secret", "/outside"),
        (".git/config", ".git"),
    ];
    for (path, why) in paths {
        for query in [[("path", path), ("from", "run")], [("path", "run"), ("from", path)]] {
            let (status, body) = ada.call(Method::GET, "/diff", &query, Value::Null).await;
            assert_eq!(status, 400, "{query:?}: {body}");
            assert_has(body["error"].as_str().unwrap(), &[why]);
        }
    }
}

#[tokio::test]
async fn a_viewed_mark_is_one_persons_and_goes_only_when_its_own_file_changes() {
    let mut server = Server::start();
    let viewed = async |person: &Reviewer<'_>| -> Vec<String> {
        person
            .changes("branch")
            .await
            .files
            .into_iter()
            .filter(|file| file.viewed)
            .map(|file| file.path)
            .collect()
    };
    let (route, token, folder) = {
        let project = Repo::with(&server, "shop", &[("a", "1\n"), ("gone", "1\n")]);
        let ada = Reviewer::at_task(&server, &project);
        let mark = async |file: &Sighted, viewed| {
            ada.call(Method::PUT, "/viewed", &[], json!({"file": file, "viewed": viewed})).await.0
        };
        ada.work.write("a", "2\n");
        ada.work.write(ODD, "new\n");
        fs::remove_file(ada.work.path.join("gone")).unwrap();
        let seen = ada.sighted("a").await;
        for path in ["a", "gone", ODD] {
            assert_eq!(mark(&ada.sighted(path).await, true).await, 200);
        }
        assert!(viewed(&ada.colleague("bo", "operator")).await.is_empty());

        ada.work.commit(
            "The agent commits, and writes one file again as it was",
            &[("other", "x\n"), (ODD, "new\n")],
        );
        assert_eq!(viewed(&ada).await, [ODD, "a", "gone"]);
        ada.work.write("a", "three\n");
        assert_eq!(viewed(&ada).await, [ODD, "gone"]);
        assert_eq!(mark(&seen, true).await, 409, "nobody has seen this version");
        assert_eq!(mark(&(&ada.change("branch", "gone").await).into(), false).await, 200);
        (ada.route, ada.token, ada.work.path)
    };
    server.stop();
    server.serve();
    assert_eq!(
        viewed(&Reviewer { server: &server, route, token, work: Repo::at(&server, folder) }).await,
        [ODD]
    );
}

#[tokio::test]
async fn a_submodule_shows_its_commits_and_is_never_discarded() {
    let server = Server::start();
    let library = Repo::with(&server, "library", &[("lib", "1\n")]);
    let project = Repo::with(&server, "shop", &[("a", "1\n")]);
    project.git(&["submodule", "add", library.folder(), "the lib"]);
    project.commit("Add it", &[]);
    let (ada, inner) = (Reviewer::at(&server, &project), Repo::at(&server, project.path.join("the lib")));
    inner.commit("Only here", &[("lib", "2\n")]);
    inner.write("lib", "3\n");

    let [old, new] = [&library, &inner].map(|repo| Some(repo.git(&["rev-parse", "HEAD"])));
    assert_eq!(ada.diff("the lib").await.content, Content::Submodule { old, new: new.clone(), dirty: true });
    let seen = ada.sighted("the lib").await;
    ada.refused("/discard", json!({"files": [seen]}), &["repository of its own"]).await;
    ada.post("/stage", json!({"paths": ["the lib"], "staged": true})).await;
    ada.post("/commit", json!({"message": "Move it on"})).await;
    assert_eq!((Some(project.git(&["rev-parse", "HEAD:the lib"])), &*inner.read("lib")), (new, "3\n"));
    inner.commit("Again", &[]);
    assert_ne!(ada.sighted("the lib").await, seen);
}
