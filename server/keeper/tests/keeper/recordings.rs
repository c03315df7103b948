//! Real agents' output, recorded against a scripted model API, with vt100 as the second opinion.

use std::num::NonZero;

use super::emulator;

#[test]
fn vt100_agrees_on_the_text_after_every_write_of_every_recording() {
    let mut compared = 0;
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/recordings")).unwrap() {
        let path = entry.unwrap().path();
        let mut ours = emulator(120, 36, "");
        let mut theirs = vt100::Parser::new(NonZero::new(36).unwrap(), NonZero::new(120).unwrap(), 0);
        for line in std::fs::read_to_string(&path).unwrap().lines().skip(1) {
            let (time, code, output): (f64, String, String) = serde_json::from_str(line).unwrap();
            if code != "o" {
                continue;
            }
            ours.feed_all(output.as_bytes());
            theirs.process(output.as_bytes());
            let expected: String =
                theirs.screen().rows(0, 120).map(|row| format!("{}\n", row.trim_end_matches(' '))).collect();
            // Only vt100 keeps these two, which do not show: a needless selector of text style, and a space of no width.
            let seen = |row: &str| row.replace(['\u{fe0e}', '\u{200b}'], "").trim_end_matches(' ').to_owned();
            let [shown, expected] =
                [ours.screen().text(), expected].map(|text| text.lines().map(seen).collect::<Vec<_>>());
            assert_eq!(shown, expected, "{} at {time}", path.display());
            compared += 1;
        }
    }
    assert!(compared > 500, "only {compared} screens");
}
