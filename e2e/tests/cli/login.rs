//! What panes and hosts' commands get of the user's environment, whatever the start-up files do.

use overpane_e2e::server::Server;
use serde_json::json;

use crate::{assert_has, program};

/// With a program that only `.profile` puts on the PATH, and one that only `.bashrc` does.
fn with_bashrc_ending(ending: &str) -> Server {
    let mut server = Server::prepare();
    for name in ["early", "late"] {
        program(&server, &format!("{name}/{name}"), "#!/bin/sh\necho \"found [$TMUX$STY$TERM]\"");
    }
    server.write(".profile", "PATH=~/early:$PATH\ncase $- in *i*) . ~/.bashrc ;; esac\n");
    server.write(".bashrc", format!("PATH=~/late:$PATH\n{ending}\n"));
    server.serve();
    server
}

fn starts_from_the_page(server: &Server, name: &str) -> bool {
    let (status, pane) = server.post("/panes", &json!({"argv": [name]}));
    status == 200 && server.wait_for(pane["id"].as_str().unwrap(), "found").contains("[xterm-256color]")
}

#[test]
fn a_start_up_file_that_ends_in_a_multiplexer_hides_no_program() {
    let server = with_bashrc_ending(r#"[ -n "$TMUX" ] || exec false"#);
    assert_eq!(["early", "late"].map(|name| starts_from_the_page(&server, name)), [true, true]);
    assert!(!server.ok(&["doctor"]).contains("panes lack"));
}

#[test]
fn one_that_hangs_hides_only_its_own_programs_and_doctor_says_so() {
    let server = with_bashrc_ending("mkfifo ~/never.$$; read <~/never.$$");
    assert_eq!(["early", "late"].map(|name| starts_from_the_page(&server, name)), [true, false]);
    assert_has(&server.ok(&["doctor"]), &["what only an interactive shell sets", "took too long"]);
}

#[test]
fn an_editors_helper_for_passwords_goes_with_what_it_needs_and_the_users_own_stays() {
    let server = Server::start();
    for (marker, kept) in [("VSCODE_GIT_ASKPASS_MAIN", "[]"), ("OTHER", "[/opt/askpass.sh]")] {
        let mut run = server.command(&["run", "sh", "-c", "echo \"[$GIT_ASKPASS$VSCODE_GIT_ASKPASS_MAIN]\""]);
        let pane = run.env("GIT_ASKPASS", "/opt/askpass.sh").env(marker, "main.js").output().unwrap().stdout;
        server.wait_for(String::from_utf8(pane).unwrap().trim(), kept);
    }
}

#[test]
fn a_hosts_command_gets_the_login_environment() {
    let (mut hub, far) = (Server::prepare(), Server::start());
    let reach = format!("#!/bin/sh\nOVERPANE_HOME=$FAR exec '{}' stdio", far.program.display());
    program(&hub, "tools/reach", &reach);
    hub.write(".profile", format!("PATH=~/tools:$PATH\nexport FAR='{}'\n", far.state().display()));
    hub.serve();
    far.shell();
    hub.ok(&["host", "add", "far", "--command", "reach"]);
    hub.wait_until("h1p1", |pane| pane.host == "far");
}
