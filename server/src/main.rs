//! The `overpane` command.

fn main() -> std::process::ExitCode {
    overpane::cli::main()
}
