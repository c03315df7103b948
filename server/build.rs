//! Compiles the page to WebAssembly and embeds it, compressed, with its fonts.

use std::fmt::Write as _;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};

const TARGET: &str = "wasm32-unknown-unknown";

/// While this is set, the page stays as it was last built. That makes work on the server alone quicker.
const KEEP_PAGE: &str = "OVERPANE_KEEP_PAGE";

/// Leaves the page out, for a check of the server alone.
const NO_PAGE: &str = "OVERPANE_NO_PAGE";

/// A file of the page: its name, its content type and its bytes.
type File = (&'static str, &'static str, Vec<u8>);

fn main() -> Result<()> {
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("..");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let release = env::var("PROFILE")? == "release";
    println!("cargo::rerun-if-env-changed={NO_PAGE}");
    if env::var_os(NO_PAGE).is_some() {
        fs::write(out.join("assets.rs"), "&[]")?;
        fs::write(out.join("index.html"), "")?;
        println!("cargo::rustc-env=OVERPANE_BUILD=none");
        return Ok(());
    }
    println!("cargo::rerun-if-env-changed={KEEP_PAGE}");
    if env::var_os(KEEP_PAGE).is_some()
        && let Ok(build) = fs::read_to_string(out.join("build"))
    {
        println!("cargo::rustc-env=OVERPANE_BUILD={build}");
        return Ok(());
    }
    for input in ["web", "shared", "Cargo.toml", "Cargo.lock", "scripts/toolchain"] {
        println!("cargo::rerun-if-changed={}", root.join(input).display());
    }

    let wasm = compile(&root, &out, release)?;
    let template = fs::read_to_string(root.join("web/index.html"))?;
    let files = page_files(&root, &out, &wasm, &template, release)?;
    let mut hasher = DefaultHasher::new();
    (&files, &template).hash(&mut hasher);
    let build = format!("{:016x}", hasher.finish());

    let mut assets = String::new();
    for (name, kind, bytes) in &files {
        assets += &embed(&out, &format!("/assets/{build}/{name}"), kind, bytes, release)?;
    }
    for (style, bytes) in fonts() {
        assets += &embed(&out, &format!("/fonts/dejavu-2.37-{style}.ttf"), "font/ttf", bytes, release)?;
    }
    fs::write(out.join("assets.rs"), format!("&[{assets}]"))?;
    fs::write(out.join("index.html"), index(&template, &build))?;
    fs::write(out.join("build"), &build)?;
    println!("cargo::rustc-env=OVERPANE_BUILD={build}");
    Ok(())
}

fn compile(root: &Path, out: &Path, release: bool) -> Result<PathBuf> {
    let found = Command::new("sh").arg(root.join("scripts/toolchain")).output()?;
    let said = String::from_utf8_lossy(&found.stderr);
    ensure!(found.status.success(), "{said}");
    said.lines().for_each(|line| println!("cargo::warning={line}"));
    let toolchain = PathBuf::from(String::from_utf8(found.stdout)?.trim());

    // The outer cargo holds the lock on its own folder. This one is beside it, for every profile to share.
    let profile_dir = out.ancestors().find(|dir| dir.ends_with("build")).and_then(Path::parent);
    let target_dir = profile_dir.and_then(Path::parent).unwrap_or(out).join("wasm");
    let (profile, folder) = if release { ("page", "page") } else { ("dev", "debug") };
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args([
        "rustc",
        "--package",
        "overpane-web",
        "--bin",
        "overpane-web",
        "--features",
        "split",
        "--target",
        TARGET,
        "--profile",
        profile,
    ]);
    cargo.arg("--target-dir").arg(&target_dir).current_dir(root).env("RUSTC", toolchain.join("rustc"));
    // Splitting needs to know what refers to what.
    cargo.args(["--", "-Clink-arg=--emit-relocs"]);
    for meant_for_the_server in ["CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER"] {
        cargo.env_remove(meant_for_the_server);
    }
    ensure!(cargo.stdout(Stdio::null()).status()?.success(), "the page did not compile");
    Ok(target_dir.join(TARGET).join(folder).join("overpane-web.wasm"))
}

fn page_files(root: &Path, out: &Path, wasm: &Path, template: &str, release: bool) -> Result<Vec<File>> {
    let (whole, first) = (fs::read(wasm)?, out.join("first.wasm"));
    let mut split = wasm_split_cli_support::Options::new(&whole);
    (split.output_dir, split.main_out_path) = (out, &first);
    (split.link_name, split.main_module) = ("./split.js", "./page.js");
    let later = wasm_split_cli_support::transform(split)
        .map_err(|error| anyhow!("cannot split the page: {error:#}"))?;
    ensure!(
        later.split_modules == [out.join("split_later.wasm")],
        "the page has other parts than are embedded: {:?}",
        later.split_modules
    );

    wasm_bindgen_cli_support::Bindgen::new()
        .input_path(first)
        .keep_lld_exports(true)
        .demangle(false)
        .web(true)?
        .out_name("page")
        .remove_name_section(release)
        .remove_producers_section(true)
        .omit_default_module_path(false)
        .generate(out)?;

    let styles = style_sheets(root, template)?;
    let script = fs::read_to_string(out.join("page.js"))? + "\n__wbg_init();\n";
    // A load that an outage cuts off is no fault: the page says so, and tries again.
    let loader = fs::read_to_string(out.join("split.js"))?.replace("console.error", "console.warn");
    Ok(vec![
        ("page.js", "text/javascript", script.into_bytes()),
        ("page_bg.wasm", "application/wasm", fs::read(out.join("page_bg.wasm"))?),
        ("split.js", "text/javascript", loader.into_bytes()),
        ("split_later.wasm", "application/wasm", fs::read(out.join("split_later.wasm"))?),
        ("page.css", "text/css", styles),
        ("icon.svg", "image/svg+xml", fs::read(root.join("web/icon.svg"))?),
        ("icon-192.png", "image/png", fs::read(root.join("web/app/icon-192.png"))?),
        ("icon-512.png", "image/png", fs::read(root.join("web/app/icon-512.png"))?),
        ("app.webmanifest", "application/manifest+json", fs::read(root.join("web/app/app.webmanifest"))?),
    ])
}

/// Those that the template names for Trunk, in its order, so that a release cascades as development does.
fn style_sheets(root: &Path, template: &str) -> Result<Vec<u8>> {
    let named = template
        .lines()
        .filter_map(|line| line.strip_prefix(r#"<link data-trunk rel="css" href=""#)?.split('"').next());
    let sheets = named.map(|name| fs::read(root.join("web").join(name))).collect::<Result<Vec<_>, _>>()?;
    Ok(sheets.concat())
}

fn fonts() -> [(&'static str, &'static [u8]); 4] {
    use dejavu::sans_mono::{bold, bold_oblique, oblique, regular};
    [("regular", regular()), ("bold", bold()), ("italic", oblique()), ("bold-italic", bold_oblique())]
}

/// Does for a release what Trunk does for development: swaps its `data-trunk` lines for the built files.
fn index(template: &str, build: &str) -> String {
    let links = format!(
        r#"<meta name="build" content="{build}">
<link rel="icon" href="assets/{build}/icon.svg">
<link rel="apple-touch-icon" href="assets/{build}/icon-192.png">
<link rel="manifest" href="assets/{build}/app.webmanifest" crossorigin="use-credentials">
<link rel="stylesheet" href="assets/{build}/page.css">
<link rel="preload" href="assets/{build}/page_bg.wasm" as="fetch" type="application/wasm" crossorigin>
<link rel="modulepreload" href="assets/{build}/split.js">
<script type="module" src="assets/{build}/page.js"></script>
</head>"#
    );
    let kept: Vec<&str> = template.lines().filter(|line| !line.contains("data-trunk")).collect();
    kept.join("\n").replace("</head>", &links)
}

/// Writes a file's compressed forms, and returns the Rust expression that includes them.
fn embed(out: &Path, url: &str, kind: &str, bytes: &[u8], release: bool) -> Result<String> {
    let mut brotli = brotli::CompressorWriter::new(Vec::new(), 1 << 16, if release { 11 } else { 1 }, 22);
    brotli.write_all(bytes)?;
    let level = if release { flate2::Compression::best() } else { flate2::Compression::fast() };
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), level);
    gzip.write_all(bytes)?;

    let name = url.rsplit('/').next().context("an asset needs a name")?;
    let mut asset = format!("Asset {{ url: {url:?}, kind: {kind:?}");
    for (field, bytes) in [("plain", bytes), ("brotli", &brotli.into_inner()), ("gzip", &gzip.finish()?)] {
        let path = out.join(format!("{name}.{field}"));
        fs::write(&path, bytes)?;
        write!(asset, ", {field}: include_bytes!({path:?})")?;
    }
    Ok(asset + " },\n")
}
