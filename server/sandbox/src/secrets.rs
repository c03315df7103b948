//! The files, variables and sockets that a sandbox is kept from.

use std::fs;
use std::os::unix::fs::FileTypeExt;
use std::path::PathBuf;

pub const FILES: &str = "
    ~/.ssh ~/.gnupg $GNUPGHOME ~/.password-store ~/.local/share/keyrings ~/.local/share/kwalletd ~/.pki ~/.1password
    ~/.config/op ~/.config/sops ~/.vault-token ~/.netrc ~/.pgpass ~/.my.cnf ~/.Xauthority $XAUTHORITY
    ~/.aws $AWS_SHARED_CREDENTIALS_FILE $AWS_CONFIG_FILE $AWS_WEB_IDENTITY_TOKEN_FILE ~/.s3cfg ~/.boto ~/.azure
    ~/.config/gcloud $CLOUDSDK_CONFIG $GOOGLE_APPLICATION_CREDENTIALS ~/.oci ~/.config/doctl ~/.fly/config.yml
    ~/.config/rclone ~/.kube $KUBECONFIG ~/.docker $DOCKER_CONFIG ~/.config/containers/auth.json
    ~/.terraform.d/credentials.tfrc.json ~/.pulumi/credentials.json ~/.config/.wrangler
    ~/.git-credentials ~/.config/git/credentials ~/.cache/git/credential ~/.git-credential-cache
    ~/.config/gh $XDG_CONFIG_HOME/gh ~/.config/glab-cli ~/.config/hub ~/.config/github-copilot
    ~/.npmrc ~/.pypirc ~/.cargo/credentials ~/.cargo/credentials.toml $CARGO_HOME/credentials.toml
    ~/.gem/credentials ~/.cache/huggingface/token
    ~/.mozilla ~/.config/mozilla ~/.config/google-chrome ~/.config/chromium ~/.config/BraveSoftware
    ~/.config/microsoft-edge ~/snap ~/.var/app ~/.bash_history ~/.zsh_history ~/.local/share/fish/fish_history
    ~/.local/state/overpane $XDG_STATE_HOME/overpane ~/.config/overpane $XDG_CONFIG_HOME/overpane
    /etc/shadow /etc/ssh /etc/ssl/private";

/// Credentials, and addresses of what is out of reach. Keys for models' APIs stay, since agents need them.
const VARIABLES: &str = "
    SSH_AUTH_SOCK SSH_AGENT_PID GPG_AGENT_INFO DBUS_SESSION_BUS_ADDRESS DISPLAY WAYLAND_DISPLAY XAUTHORITY TMPDIR
    AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_CONTAINER_* AZURE_CLIENT_* ARM_CLIENT_*
    GOOGLE_APPLICATION_CREDENTIALS CLOUDSDK_AUTH_* DIGITALOCEAN_*TOKEN CLOUDFLARE_API_* FLY_*TOKEN VAULT_TOKEN
    OP_SESSION_* OP_SERVICE_ACCOUNT_TOKEN GH_*TOKEN GITHUB_*TOKEN GITLAB_*TOKEN NPM_TOKEN CARGO_REGISTRY_TOKEN";

pub fn is_dropped(variable: &str, kept: &[String]) -> bool {
    VARIABLES.split_whitespace().any(|pattern| fits(pattern, variable))
        && !kept.iter().any(|pattern| fits(pattern, variable))
}

/// A pattern's first `*` stands for anything, and so does one at its end.
pub fn fits(pattern: &str, name: &str) -> bool {
    let Some((start, end)) = pattern.split_once('*') else { return pattern == name };
    let Some(rest) = name.strip_prefix(start) else { return false };
    end.strip_suffix('*').map_or_else(|| rest.ends_with(end), |middle| rest.contains(middle))
}

/// The Unix sockets that have a file. A read-only mount does not keep a process from connecting to one.
pub fn sockets() -> Vec<PathBuf> {
    let table = fs::read("/proc/net/unix").unwrap_or_default();
    let table = String::from_utf8_lossy(&table);
    let named = table.lines().filter_map(|line| line.find(" /").map(|at| &line[at + 1..]));
    let mut paths: Vec<&str> = named.filter(|path| !path.starts_with("/proc/")).collect();
    paths.sort_unstable();
    paths.dedup();
    let is_socket = |path: &PathBuf| path.metadata().is_ok_and(|file| file.file_type().is_socket());
    paths.into_iter().filter_map(|path| fs::canonicalize(path).ok()).filter(is_socket).collect()
}
