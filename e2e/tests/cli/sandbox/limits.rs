//! What a sandbox needs of the system, and how much it may take.

use std::fs;

use overpane_e2e::processes;
use overpane_e2e::server::eventually;
use rustix::process::{Signal, kill_process};

use super::{assert_has, attempt, fails, program, shell, until_inside, with_shop, works};

#[test]
fn it_needs_no_capability_inside() {
    let (server, _) = with_shop();
    server.write("shop/.mcp.json", "{}");
    let real = overpane_e2e::browser::program(&["bwrap"]);
    let strict =
        format!("#!/bin/bash\n[[ \" $* \" != *' --cap-add '* ]] && exec {} \"$@\"\n", real.display());
    program(&server, "bin/bwrap", &strict);
    let pane = shell(&server, &["--cwd", "shop"]);
    assert_eq!(
        works(&server, &pane, "grep -h '^Cap[PE]' /proc/[0-9]*/status | cut -f2 | sort -u"),
        "0000000000000000"
    );
    fails(&server, &pane, "echo >.mcp.json");
}

#[test]
fn its_processes_are_limited_as_the_configuration_says_at_its_start() {
    let (server, _) = with_shop();
    let path = server.state().join("config.toml");
    let earlier = fs::read_to_string(&path).unwrap();
    fs::write(&path, format!("{earlier}sandbox.max_processes = 1\n")).unwrap();
    assert_has(
        &server.fails(1, &["run", "--sandbox", "--cwd", "shop", "true"]),
        &["max_processes", "between"],
    );
    fs::write(&path, format!("{earlier}sandbox.max_processes = 40\nsandbox.max_memory_gb = 2\n")).unwrap();
    program(&server, "bin/busctl", "#!/bin/sh\necho \"$*\" >>\"$XDG_RUNTIME_DIR/asked\"; exit 1\n");
    let runtime = format!("XDG_RUNTIME_DIR={}", server.home().display());
    let pane = shell(&server, &["--cwd", "shop", "--env", &runtime]);
    assert_has(
        &fs::read_to_string(server.home().join("asked")).unwrap(),
        &["MemoryMax t 2147483648 TasksMax t 40"],
    );
    let doings = server.wait_until(&pane, |pane| pane.sandbox.as_ref().unwrap().doings.max_processes == 40);
    assert_eq!(doings.sandbox.unwrap().doings.max_memory, None, "no limit is claimed that was not given");

    // The shell's own count needs no new process.
    let script = "sh -c 'for each in $(seq 55); do sleep 600 >/dev/null 2>&1 & done'
        until set -- /proc/[0-9]*; [ $# -le 40 ]; do :; done; for each; do read name <$each/comm; [ $name != sleep ] || kill ${each##*/}; done";
    attempt(&server, &pane, script);
    until_inside(&server, &pane, "pgrep -c sleep", "0");
}

#[test]
fn it_ends_and_says_why_if_a_helper_outside_is_lost() {
    let (server, _) = with_shop();
    for stage in ["guard", "supervise"] {
        let pane = shell(&server, &["--cwd", "shop"]);
        let is_its = |pid: &_| {
            let read = |name| {
                fs::read(format!("/proc/{pid}/{name}")).map(|it| String::from_utf8_lossy(&it).into_owned())
            };
            read("cmdline").is_ok_and(|it| it.contains(stage))
                && read("environ").is_ok_and(|it| it.contains(server.home().to_str().unwrap()))
        };
        let helper = eventually(|| match processes::all().filter(is_its).collect::<Vec<_>>()[..] {
            [only] => Ok(only),
            ref all => Err(format!("{all:?}")),
        });
        kill_process(helper, Signal::KILL).unwrap();
        server.wait_for_exit(&pane);
        assert_has(&server.read(&pane), &["rather than go on unguarded"]);
    }
}
