# Finds or installs what ./x needs. System packages come from apt; the rest goes into one cache folder.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/overpane
export PATH=$cache/agents/node_modules/.bin:$cache/vite/node_modules/.bin:$cache/node/bin:$cache/geckodriver/bin:$cache/cargo-nextest/bin:$cache/trunk/bin:$cache/wasm-bindgen/bin:$PATH:/usr/sbin:$cache/openssh/bin:$cache/peers/bin
# Not on the PATH, where a test that has not set it up could find it.
export TEST_GH=$cache/gh/bin/gh
export AXE_SCRIPT=$cache/axe/node_modules/axe-core/axe.min.js

# The versions whose behaviour the tests know.
agent_packages=(
    @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 opencode-ai@1.19.5
    @opencode/cli@2.2.5 @earendil-works/pi-coding-agent@1.11.0 @github/copilot@1.0.102 @qwen-code/qwen-code@0.24.4
    @moonshot-ai/kimi-code@2.1.0
)
axe_version=4.14.1
vite_version=8.4.6

announce() {
    if [ -n "${OVERPANE_NO_INSTALL:-}" ]; then
        echo "Missing, and OVERPANE_NO_INSTALL is set: $*" >&2
        exit 1
    fi
    echo "Installing $*" >&2
}

need_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "There is no apt here. The tests need this system's equivalents of: $*" >&2
        return
    fi
    local package missing=() as_root=()
    for package; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    announce "${missing[*]} with apt"
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# A Rust program: conda-forge's build where micromamba is at hand, since compiling takes minutes.
need_program() {
    command -v "$1" >/dev/null && return
    announce "$1 into $cache/$1"
    mkdir -p "$cache"
    if command -v micromamba >/dev/null; then
        micromamba create -q -y -p "$cache/$1" -c conda-forge "$1" >/dev/null
    else
        cargo install --locked --root "$cache/$1" "$1"
    fi
}

need_lints() {
    if ! { cargo fmt --version && cargo clippy --version; } >/dev/null 2>&1; then
        announce "rustfmt and clippy with rustup"
        rustup component add rustfmt clippy
    fi
}

has_node() {
    command -v npm >/dev/null && printf 'v22.19\n%s\n' "$(node --version)" | sort -CV
}

# Several agents need Node.js 22.19, and some distributions have an older one.
need_node() {
    has_node && return
    if command -v micromamba >/dev/null; then
        announce "Node.js into $cache/node"
        micromamba create -q -y -p "$cache/node" -c conda-forge nodejs=24 >/dev/null
        hash -r
    else
        need_packages nodejs npm
    fi
    has_node || { echo "The tests need Node.js 22.19 or later, with npm. Install it and try again." >&2; exit 1; }
}

# Takes a folder in the cache, then the packages.
install_from_npm() {
    mkdir -p "$cache/$1"
    npm install --loglevel=error --no-audit --no-fund --ignore-scripts --prefix "$cache/$1" "${@:2}"
}

need_agents() {
    need_node
    local stamp=$cache/agents/versions modules=$cache/agents/node_modules binary
    [ "$(cat "$stamp" 2>/dev/null)" != "${agent_packages[*]}" ] || return 0
    announce "${agent_packages[*]} into $cache/agents"
    install_from_npm agents "${agent_packages[@]}"
    # In place of their install scripts, which put this platform's binary there.
    for binary in "$modules"/@anthropic-ai/claude-code-*/claude "$modules"/opencode-*/bin/opencode; do
        [[ $binary == *-musl/* ]] || ln -sf "$binary" "$modules/.bin/"
    done
    for binary in "$modules"/@opencode/cli-*/bin/opencode; do
        [[ $binary == *-musl/* ]] || ln -sf "$binary" "$modules/.bin/opencode2"
    done
    echo "${agent_packages[*]}" >"$stamp"
}

need_axe() {
    grep -qsF "axe v$axe_version" "$AXE_SCRIPT" && return
    need_node
    announce "axe-core $axe_version into $cache/axe"
    install_from_npm axe "axe-core@$axe_version"
}

need_vite() {
    grep -qsF "\"version\": \"$vite_version\"" "$cache/vite/node_modules/vite/package.json" && return
    need_node
    announce "Vite $vite_version into $cache/vite"
    install_from_npm vite "vite@$vite_version"
}

# Debian's package starts a service on port 22, so conda-forge's build comes first.
need_sshd() {
    command -v sshd >/dev/null && return
    if command -v micromamba >/dev/null; then
        announce "OpenSSH into $cache/openssh"
        micromamba create -q -y -p "$cache/openssh" -c conda-forge openssh >/dev/null
    else
        need_packages openssh-server
    fi
}

# Debian's package is unpacked and not installed, since some tests need a machine with no gh.
need_gh() {
    [ ! -x "$TEST_GH" ] || return 0
    announce "gh into $cache/gh"
    if command -v micromamba >/dev/null; then
        micromamba create -q -y -p "$cache/gh" -c conda-forge gh >/dev/null
    else
        mkdir -p "$cache/gh"
        (cd "$cache/gh" && apt-get download -qq gh && dpkg-deb -x gh_*.deb . && ln -sfn usr/bin bin)
    fi
}

need_test_tools() {
    need_packages chromium chromium-driver firefox-esr webkit2gtk-driver xvfb xauth libgl1-mesa-dri libegl1 libgles2 \
        fonts-noto-cjk fonts-noto-color-emoji iproute2 util-linux mount vim htop nginx curl openssl
    need_packages asciinema bubblewrap lsof procps zsh fish
    need_program geckodriver
    need_sshd
    need_agents
    need_axe
    need_vite
    need_gh
}

# What the benchmarks compare with.
need_peers() {
    if command -v micromamba >/dev/null && [ ! -d "$cache/peers" ]; then
        announce "ttyd, tmux and zellij into $cache/peers"
        micromamba create -q -y -p "$cache/peers" -c conda-forge ttyd=1.7.7 tmux zellij=0.43.1 >/dev/null
    fi
    command -v strace >/dev/null || need_packages strace
    local peer
    for peer in ttyd tmux zellij; do
        command -v "$peer" >/dev/null || { echo "The benchmarks need $peer. Install it, or micromamba." >&2; exit 1; }
    done
}

need_trunk() {
    need_program trunk
    local version
    version=$(cargo pkgid wasm-bindgen)
    version=${version##*@}
    [ "$(wasm-bindgen --version 2>/dev/null)" != "wasm-bindgen $version" ] || return 0
    announce "wasm-bindgen $version into $cache/wasm-bindgen"
    cargo install --quiet --debug --root "$cache/wasm-bindgen" --version "$version" --bin wasm-bindgen wasm-bindgen-cli
}
