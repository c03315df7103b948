//! A real sshd on loopback, with scratch keys and a scratch account whose home is a server's.

use std::fs::{self, File};
use std::net::TcpStream;
use std::process::{Child, Command};

use rustix::process::{Pid, Signal, kill_process};

use crate::browser::program;
use crate::confine::Confined;
use crate::processes;
use crate::server::{Server, eventually, free_port};

/// sshd takes root's rights for granted if its user is 0, so it gets a namespace in which it is this account.
const START: &str = r#"mount --bind passwd /etc/passwd
    exec unshare --user --map-user=1000 --map-group=1000 "$0" -D -e -f sshd_config"#;

pub struct Sshd(Child);

impl Sshd {
    /// The hub, which has not started, gets an `ssh` that knows these targets: `box`; `locked`, whose key has a
    /// passphrase; and `stranger`, whose own key is unknown. A login gets the far server's environment.
    pub fn start(_: &Confined, hub: &mut Server, far: &Server) -> Self {
        let (port, home, folder) = (free_port(), far.home().display().to_string(), far.home().join("sshd"));
        let at = folder.display();
        fs::create_dir(&folder).unwrap();
        let run = |script: &str| {
            assert!(Command::new("sh").args(["-ec", script]).current_dir(&folder).status().unwrap().success())
        };
        run("ssh-keygen -qt ed25519 -N '' -f host; ssh-keygen -qt ed25519 -N '' -f open
             ssh-keygen -qt ed25519 -N passphrase -a 1 -f locked; cat open.pub locked.pub >authorized
             echo \"box $(cat host.pub)\" >known");
        far.write("sshd/passwd", format!("ana:*:1000:1000::{home}:/bin/sh\n"));
        let env: String = far.env.iter().map(|(name, value)| format!(" {name}={value}")).collect();
        far.write(
            "sshd/sshd_config",
            format!(
                "ListenAddress 127.0.0.1:{port}\nHostKey {at}/host\nAuthorizedKeysFile {at}/authorized\n\
                 PidFile none\nStrictModes no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n\
                 SetEnv{env}\n"
            ),
        );
        far.write(
            "sshd/ssh_config",
            format!(
                "Host locked\nIdentityFile {at}/locked\nHost box stranger\nIdentityFile {at}/open\n\
                 Host box locked\nHostKeyAlias box\nHost *\nHostName 127.0.0.1\nPort {port}\nUser ana\n\
                 IdentitiesOnly yes\nIdentityAgent none\nUserKnownHostsFile {at}/known\nGlobalKnownHostsFile none\n"
            ),
        );
        // ssh finds its configuration by the account, not by `HOME`.
        let ssh = program(&["ssh"]);
        far.write("sshd/ssh.text", format!("#!/bin/sh\nexec {} -F {at}/ssh_config \"$@\"\n", ssh.display()));
        run("install -D -m 755 ssh.text bin/ssh");
        hub.env.insert("PATH".into(), format!("{at}/bin:/usr/bin:/bin"));

        let mut command = Command::new("unshare");
        command.args(["--mount", "sh", "-ec", START]).arg(program(&["sshd"])).current_dir(&folder);
        let sshd = Self(command.stderr(File::create(folder.join("log")).unwrap()).spawn().unwrap());
        eventually(|| {
            TcpStream::connect(("127.0.0.1", port))
                .map_err(|_| fs::read_to_string(folder.join("log")).unwrap())
        });
        sshd
    }

    /// Ends every login, and takes no new one until [`Self::go_on`].
    pub fn kill_logins(&self) {
        let listener = Pid::from_child(&self.0);
        kill_process(listener, Signal::STOP).unwrap();
        for login in processes::children(listener) {
            for process in processes::children(login).into_iter().chain([login]) {
                let _ = kill_process(process, Signal::KILL);
            }
        }
    }

    pub fn go_on(&self) {
        kill_process(Pid::from_child(&self.0), Signal::CONT).unwrap();
    }
}

impl Drop for Sshd {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
