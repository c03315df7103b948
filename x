#!/usr/bin/env bash
# The project's tasks. Each installs what it lacks, unless OVERPANE_NO_INSTALL is set.
set -euo pipefail
cd "$(dirname "$0")"
source scripts/tools.sh

usage() {
    cat >&2 <<'END'
usage: ./x test [FILTER]   the lints and every test; with FILTER, only the tests whose names hold it
       ./x test --quick    the lints, and the tests that need no real agent, with only a few in a browser
       ./x lint            rustfmt, and clippy for this machine, for WebAssembly and for macOS
       ./x chaos           the chaos run at full length: 100 kills
       ./x soak server     launches, exits, viewers and restarts for 30 minutes, or for MINUTES
       ./x soak wall       the wall with 64 busy panes for 20 minutes, or for MINUTES
       ./x fuzz [TARGET]   fuzzes each parser, or one, for 10 minutes, or for MINUTES
       ./x stress          50 prompts to each real agent while every core is busy
       ./x night           eight real agents' queues through API failures, a usage limit and kills, by SEED
       ./x bench [FILTER]  the benchmarks, on a release build
       ./x screenshots     every view on a phone, a tablet and a desk, into target/screenshots, and the manual's pictures
       ./x dist            an archive of the release build and its manual, into dist
       ./x installs        tries that archive and `cargo install --git`, outside the checkout
       ./x dev             the page under Trunk, reloading as you edit, against a live server
END
    exit 2
}

lint() {
    need_lints
    cargo fmt --all --check
    cargo clippy --locked --workspace --all-targets -- -D warnings
    PATH=$(scripts/toolchain):$PATH cargo clippy --locked --package overpane-web \
        --target wasm32-unknown-unknown --target-dir target/wasm -- -D warnings
    # Nothing is linked, so the C code need not be compiled, and no Apple SDK is needed.
    PATH=$(scripts/toolchain aarch64-apple-darwin):$PATH OVERPANE_NO_PAGE=1 \
        CC_aarch64_apple_darwin=true CXX_aarch64_apple_darwin=true AR_aarch64_apple_darwin=$PWD/scripts/empty-archive \
        cargo clippy --locked --package overpane --target aarch64-apple-darwin --target-dir target/macos -- -D warnings
}

# Most tests wait more than they compute, so two run on each core.
nextest() {
    need_test_tools
    need_program cargo-nextest
    cargo nextest run --locked --workspace --test-threads "${NEXTEST_TEST_THREADS:-$((2 * $(nproc)))}" "$@"
}

run_tests() {
    case ${1:-} in
        "")
            lint
            nextest
            cargo test --locked --workspace --doc
            ;;
        --quick)
            shift
            [ $# -gt 0 ] || lint
            nextest --profile quick -- "$@"
            ;;
        *) nextest -- "$@" ;;
    esac
}

# For runs that are long or that measure: no time limit, output as it comes, and no shared browser.
run_long() {
    need_test_tools
    cargo test --locked --workspace --tests --no-fail-fast -- "$@"
}

bench() {
    need_peers
    cargo build --locked --release
    [ $# -gt 0 ] || set -- beside_the_peers flood_beside scale:: report_to_badge fifty_thousand_files twenty_hosts a_download through_a_preview conversations_of_twenty
    export OVERPANE_GPU_COMPOSITING=1
    OVERPANE_BIN=$PWD/target/release/overpane run_long "$@" --ignored --nocapture --test-threads 1
}

dist() {
    cargo build --locked --release
    local version name
    version=$(cargo pkgid overpane)
    name=overpane-${version##*@}-$(rustc --print host-tuple)
    rm -rf "dist/$name"
    mkdir -p "dist/$name"
    cp -R target/release/overpane README.md CHANGELOG.md CONTRIBUTING.md LICENSE docs "dist/$name"
    tar -C dist -czf "dist/$name.tar.gz" "$name"
    rm -r "dist/$name"
    echo "dist/$name.tar.gz"
}

# Installs the last commit with cargo, unpacks the archive, and has each serve a shell to a browser.
installs() {
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    local archive binary
    archive=$(dist)
    tar -C "$scratch" -xzf "$archive"
    cargo install --locked --git "file://$PWD" --rev "$(git rev-parse HEAD)" --root "$scratch" overpane
    for binary in "$scratch"/overpane-*/overpane "$scratch/bin/overpane"; do
        OVERPANE_BIN=$binary run_tests page::sign_in:: page::panes::
    done
}

dev() {
    need_trunk
    cargo build --workspace
    export OVERPANE_HOME=$PWD/target/dev-home
    target/debug/overpane serve --no-open --listen 127.0.0.1:7342 2>target/dev.log &
    local server=$!
    trap 'target/debug/overpane stop --kill || true' EXIT
    until link=$(target/debug/overpane url 2>/dev/null); do
        kill -0 "$server" 2>/dev/null || { cat target/dev.log >&2; exit 1; }
        sleep 0.1
    done
    printf '\nOnce Trunk has built the page, open %s\n\n' "${link/:7342/:7341}" >&2
    RUSTC=$(scripts/toolchain)/rustc CARGO_TARGET_DIR=$PWD/target/wasm trunk serve --offline
}

task=${1:-}
shift || true
case $task in
    test) run_tests "$@" ;;
    lint) lint ;;
    chaos) KILLS=100 run_long chaos:: --nocapture ;;
    soak)
        case ${1:-} in
            server) run_long server_soak:: --ignored --nocapture ;;
            wall) run_long wall::soak:: --ignored --nocapture ;;
            *) usage ;;
        esac
        ;;
    fuzz)
        command -v c++ >/dev/null || need_packages g++
        fuzz/run "$@"
        ;;
    stress) run_long real::stress:: --ignored --nocapture --test-threads 1 ;;
    night) run_long a_whole_night continues_by_itself --ignored --nocapture --test-threads 1 ;;
    bench) bench "$@" ;;
    screenshots)
        mkdir -p target/screenshots
        OVERPANE_SHOTS=$PWD/target/screenshots run_long screenshots:: --include-ignored
        for name in desk phone review; do cp "target/screenshots/manual-$name.png" "docs/pictures/$name.png"; done
        ;;
    dist) dist ;;
    installs) installs ;;
    dev) dev ;;
    *) usage ;;
esac
