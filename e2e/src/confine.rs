//! Runs a test again inside namespaces, for programs that call their makers' hosts whatever their settings say.

use std::env;
use std::os::unix::process::parent_id;
use std::path::PathBuf;
use std::process::Command;

use crate::browser::program;

const INSIDE: &str = "OVERPANE_CONFINED";

const PASSED_IN: [&str; 5] =
    ["AXE_SCRIPT", "OVERPANE_BIN", "OVERPANE_SHOTS", "OVERPANE_GPU_COMPOSITING", "SEED"];

/// Proof that this process has no network but loopback, and that all it starts ends with it.
pub struct Confined(());

impl Confined {
    /// Gives the machine one more address, which overpane takes for a network's.
    pub fn add_address(&self, ip: &str) {
        let status = Command::new("ip").args(["address", "add", &format!("{ip}/32"), "dev", "lo"]).status();
        assert!(status.unwrap().success());
    }
}

/// Outside, runs the calling test inside, fails if that does, and returns `None`. The test gets a scratch
/// home, and a PATH of the system's folders and those that hold these programs.
pub fn confine(programs: &[&str]) -> Option<Confined> {
    if env::var_os(INSIDE).is_some() {
        // Anyone can set a variable, so the facts are checked.
        let devices = std::fs::read_to_string("/proc/self/net/dev").unwrap();
        let names = devices.lines().filter_map(|line| Some(line.split_once(':')?.0.trim()));
        // Some kernels give every new namespace these tunnels, unconfigured.
        let inert = [
            "lo", "sit0", "tunl0", "ip6tnl0", "gre0", "gretap0", "erspan0", "ip6gre0", "ip_vti0", "ip6_vti0",
        ];
        assert_eq!(
            names.filter(|name| !inert.contains(name)).collect::<Vec<_>>(),
            [""; 0],
            "there is a network"
        );
        assert_eq!(parent_id(), 1, "other processes are in reach");
        return Some(Confined(()));
    }
    let test = std::thread::current().name().unwrap().to_owned();
    let folders = programs.iter().map(|name| program(&[name]).parent().unwrap().to_owned());
    let system = ["/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin"].map(PathBuf::from);
    let home = tempfile::tempdir().unwrap();
    let output = Command::new(program(&["unshare"]))
        .args([
            "--user",
            "--map-root-user",
            "--net",
            "--pid",
            "--mount",
            "--mount-proc",
            "--fork",
            "--kill-child",
        ])
        // The shell stays as process 1, to reap the keepers.
        .args(["sh", "-ec", r#"ip link set lo up; "$@"; exit"#, "sh"])
        .arg(env::current_exe().unwrap())
        .args(["--exact", &test, "--nocapture", "--include-ignored"])
        .env_clear()
        .envs(env::vars_os().filter(|(name, _)| PASSED_IN.iter().any(|passed| name == passed)))
        .env("PATH", env::join_paths(folders.chain(system)).unwrap())
        .env("HOME", home.path())
        .env(INSIDE, "1")
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && said.contains("ok. 1 passed"), "inside the namespaces:\n{said}");
    print!("{}", String::from_utf8_lossy(&output.stdout));
    None
}
