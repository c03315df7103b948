//! git's status, numstat, patch, blame and list of worktrees. Every reader gets the same bytes.

use overpane_workspace::parsers;

use crate::{Target, fixtures};

pub const TARGET: Target = Target { name: "git", run, seeds, words };

fn run(output: &[u8]) {
    let text = String::from_utf8_lossy(output);
    let fields: Vec<String> = text.split_terminator('\0').map(str::to_owned).collect();
    parsers::status(output);
    assert!(parsers::diff(output).iter().all(|(path, change)| *path == change.path));
    parsers::read_worktrees(&fields);
    let marks = parsers::Marks::read(output);
    for path in fields.iter().filter_map(|field| field.get(3..)) {
        marks.of(path);
    }

    let blame = parsers::blame(&text);
    assert!(blame.of.lines.iter().flatten().all(|&commit| commit < blame.commits.len()));

    // The page cuts each line's text at these places.
    for line in parsers::dress("file", &parsers::of_patch(output)) {
        let spans = line.spans.iter().map(|span| (span.start, span.end));
        for (start, end) in spans.chain(line.words.iter().copied()) {
            assert!(line.text.get(start..end).is_some(), "{line:?}");
        }
    }
}

#[rustfmt::skip]
fn seeds() -> Vec<Vec<u8>> {
    let outputs = [
        "1 .M N... 100644 100644 100644 a a src/a b\0u UU N... 1 2 3 4 a b c both\0? new/\x001 A. S.M. 0 160000 160000 0 c sub\0",
        " M src/a\0?? new/\0!! target/\0UU both\0A  added\0",
        ":100644 100644 a b R094\0old\0new\0:000000 160000 0 c A\0sub\x001\t0\t\0old\0new\0-\t-\tsub\0",
        "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1,3 +1,3 @@\n same\n\n-let größe = 1;\r\n+let größe = 2;\n\\ No newline at end of file\n",
        "@@ -1,2 +1,2 @@\n #!/bin/sh\n-echo 'é' # a\n+echo \"$é\"\n",
        "a1 1 1 2\nauthor A\nauthor-time 1700000000\nsummary One\n\tfirst\na1 2 2\n\tsecond\n000 3 3 1\n\tnew\n",
        "worktree /\0HEAD a1\0branch refs/heads/main\0\0worktree .\0detached\0\0",
    ];
    outputs.map(Vec::from).into()
}

fn words() -> Vec<String> {
    fixtures::words(&[
        "\r\n",
        "\n-",
        "\n+",
        "\n@@\n",
        "\n\\\n",
        "\n\t",
        "4294967295\t",
        "160000",
        "é",
        "\u{a0}",
        "\u{3000}",
    ])
}
