//! Takes objects out of the private repository, once git has checked each and found that nothing is missing.

use std::collections::BTreeSet;
use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::{Context, Result};
use overpane_base::beneath::Folder;
use sha2::{Digest, Sha256};

use super::Repository;
use super::side::Seen;

/// More are kept as a pack, and fewer as files.
const MOST_LOOSE: u32 = 500;

const LFS: &str = "lfs/objects";

impl Repository {
    /// These, and all that they lead to.
    pub(super) fn receive<'a>(&self, outside: &Seen, ids: impl IntoIterator<Item = &'a str>) -> Result<()> {
        let known: BTreeSet<&str> = outside.refs.values().map(String::as_str).collect();
        let wanted: String =
            ids.into_iter().filter(|id| !known.contains(id)).map(|id| format!("{id}\n")).collect();
        if wanted.is_empty() {
            return Ok(());
        }
        let bounds: String = known.iter().map(|id| format!("^{id}\n")).collect();
        let revisions = wanted + &bounds;
        let pack =
            self.inside(&["pack-objects", "--revs", "--local", "--stdout", "--quiet", "--delta-base-offset"]);
        let (mut pack, mut header) = (pack.input(&revisions).file()?, [0; 12]);
        pack.read_exact(&mut header).context("git has made no pack")?;
        let [.., a, b, c, d] = header;
        match u32::from_be_bytes([a, b, c, d]) {
            0 => {}
            1..MOST_LOOSE => self.outside(&["unpack-objects", "--strict", "-q"]).input_from(pack).run()?,
            _ => self.outside(&["index-pack", "--strict", "--stdin"]).input_from(pack).run()?,
        }
        self.outside(&["rev-list", "--objects", "--quiet", "--stdin"]).input(revisions).run()?;
        Ok(self.receive_large_files()?)
    }

    /// Git LFS names each by its hash, two folders down.
    fn receive_large_files(&self) -> io::Result<()> {
        let Ok(top) = Folder::open(&self.private)?.folder(LFS.as_ref()) else { return Ok(()) };
        let below = |folder: &Folder| -> Vec<Folder> {
            folder
                .names()
                .into_iter()
                .flatten()
                .filter_map(|name| folder.folder(name.as_ref()).ok())
                .collect()
        };
        for folder in below(&top).iter().flat_map(below) {
            for name in folder.names()?.iter().filter_map(|name| name.to_str()) {
                let is_hash = name.len() == 64 && name.bytes().all(|letter| letter.is_ascii_hexdigit());
                let Some(path) =
                    is_hash.then(|| Path::new(LFS).join(&name[..2]).join(&name[2..4]).join(name))
                else {
                    continue;
                };
                let file = folder
                    .place(name.as_ref())?
                    .open()
                    .ok()
                    .filter(|it| it.metadata().is_ok_and(|it| it.is_file()));
                let Some(mut file) = file.filter(|_| !self.setup.common.join(&path).exists()) else {
                    continue;
                };
                let mut draft = Folder::open(&self.setup.common)?.make_place(&path)?.draft(0o666)?;
                let (mut hasher, mut buffer) = (Sha256::new(), vec![0; 1 << 16]);
                while let count @ 1.. = file.read(&mut buffer)? {
                    hasher.update(&buffer[..count]);
                    draft.file.write_all(&buffer[..count])?;
                }
                if hex::encode(hasher.finalize()) == name {
                    draft.replace()?;
                }
            }
        }
        Ok(())
    }
}
