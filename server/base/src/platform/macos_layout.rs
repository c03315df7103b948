//! What the answers of macOS's calls about processes mean. It makes no call, so it is tested on Linux too.

use super::process::Process;

/// From `sys/proc.h`.
const STOPPED: u32 = 4;
const ZOMBIE: u32 = 5;

#[derive(Default)]
pub struct Facts {
    pub status: u32,
    pub parent: u32,
    pub group: u32,
    /// 0 or -1 with no terminal.
    pub foreground: u32,
    /// In seconds and microseconds.
    pub started: (u64, u64),
}

impl Facts {
    pub fn process(self, pid: u32) -> Option<Process> {
        (self.status != ZOMBIE).then(|| Process {
            pid,
            parent: self.parent,
            group: self.group,
            foreground: Some(self.foreground).filter(|group| (1..u32::MAX).contains(group)),
            stopped: self.status == STOPPED,
            started: self.started.0 * 1_000_000 + self.started.1,
        })
    }
}

/// The arguments and the environment, each entry ending in a NUL. The system gives the number of arguments, the program's
/// path, padding, the arguments, the variables, and after an empty entry some notes of its own.
pub fn split_start(start: &[u8]) -> Option<(&[u8], &[u8])> {
    let (count, rest) = start.split_first_chunk()?;
    let rest = &rest[memchr::memchr(0, rest)?..];
    let rest = &rest[rest.iter().position(|byte| *byte != 0)?..];
    let last = usize::try_from(i32::from_ne_bytes(*count)).ok()?.checked_sub(1)?;
    let (arguments, rest) = rest.split_at(memchr::memchr_iter(0, rest).nth(last)? + 1);
    let variables = rest.split_inclusive(|byte| *byte == 0).take_while(|entry| entry.len() > 1);
    Some((arguments, &rest[..variables.map(<[u8]>::len).sum()]))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn start(count: i32, rest: &str) -> Vec<u8> {
        [&count.to_ne_bytes(), rest.as_bytes()].concat()
    }

    #[test]
    fn an_argument_keeps_its_spaces_and_may_be_empty() {
        let start = start(
            3,
            "/opt/bin/claude\0\0\0\0claude\0update the README\0\0HOME=/Users/a b\0A=\0\0\0ptr_munge=1\0",
        );
        assert_eq!(
            split_start(&start),
            Some((&b"claude\0update the README\0\0"[..], &b"HOME=/Users/a b\0A=\0"[..]))
        );
    }

    #[test]
    fn an_answer_that_is_cut_short_says_nothing() {
        for broken in [
            vec![],
            start(1, ""),
            start(2, "/bin/sh\0sh\0-c"),
            start(0, "/bin/sh\0A=1\0"),
            start(-1, "a\0b\0"),
        ] {
            assert_eq!(split_start(&broken), None, "{broken:?}");
        }
    }

    #[test]
    fn a_zombie_is_gone_and_a_process_with_no_terminal_has_no_foreground() {
        assert_eq!(Facts { status: ZOMBIE, ..Facts::default() }.process(7), None);
        let stopped = Facts { status: STOPPED, parent: 1, group: 7, foreground: u32::MAX, started: (2, 3) };
        let expected =
            Process { pid: 7, parent: 1, group: 7, foreground: None, stopped: true, started: 2_000_003 };
        assert_eq!(stopped.process(7), Some(expected));
        assert_eq!(Facts { foreground: 9, ..Facts::default() }.process(7).unwrap().foreground, Some(9));
    }
}
