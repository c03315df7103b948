//! Gives libFuzzer the target that `FUZZ_TARGET` names, after writing its seeds and words to `FUZZ_FOLDER`.

#![no_main]

use std::path::PathBuf;
use std::sync::LazyLock;
use std::{env, fs};

use overpane_fuzz::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("FUZZ_TARGET").expect("start this with ./x fuzz");
    TARGETS.iter().find(|target| target.name == name).expect("no such target")
});

fn prepare() {
    let folder = PathBuf::from(env::var_os("FUZZ_FOLDER").expect("start this with ./x fuzz"));
    for (number, seed) in (TARGET.seeds)().iter().enumerate() {
        fs::write(folder.join(format!("corpus/seed-{number}")), seed).unwrap();
    }
    let quoted = |word: &String| {
        format!("\"{}\"\n", word.bytes().map(|byte| format!("\\x{byte:02x}")).collect::<String>())
    };
    fs::write(folder.join("dictionary"), (TARGET.words)().iter().map(quoted).collect::<String>()).unwrap();
}

libfuzzer_sys::fuzz_target!(init: prepare(), |input: &[u8]| (TARGET.run)(input));
