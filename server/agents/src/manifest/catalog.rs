//! The built-in manifests, with the user's on top.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use overpane_base::files;

use super::parse::File;
use super::{GENERIC, Manifest};
use crate::kinds::Dialect;

/// Compiled once, so that a reload costs only the user's files.
static BUILT_IN: LazyLock<(Catalog, Vec<String>)> = LazyLock::new(|| {
    let mut mistakes = Vec::new();
    let manifests = Dialect::all().map(|dialect| {
        let (kind, text) = (dialect.name(), dialect.integration().manifest());
        let mut manifest = Manifest::new(kind);
        File { name: kind, text, mistakes: &mut mistakes }.apply(&mut manifest);
        Arc::new(manifest)
    });
    (Catalog { manifests: manifests.collect() }, mistakes)
});

#[derive(Clone, Debug)]
pub struct Catalog {
    manifests: Vec<Arc<Manifest>>,
}

impl Catalog {
    pub fn built_in() -> Self {
        BUILT_IN.0.clone()
    }

    /// Also gives each mistake, as `file:line: key: what`. Whatever has none is in effect.
    pub fn load(user_folder: &Path) -> (Self, Vec<String>) {
        let (mut catalog, mut mistakes) = BUILT_IN.clone();
        let paths = manifests_in(user_folder).unwrap_or_else(|error| {
            if error.kind() != ErrorKind::NotFound {
                mistakes.push(format!("{}: cannot list it: {error}", user_folder.display()));
            }
            Vec::new()
        });
        for path in paths {
            if let Err(what) = catalog.add(&path, &mut mistakes) {
                mistakes.push(format!("{}: {what}", path.display()));
            }
        }
        (catalog, mistakes)
    }

    /// A program with no manifest has a kind only once it is marked as an agent.
    pub fn get(&self, kind: &str) -> Option<Arc<Manifest>> {
        self.all()
            .find(|manifest| manifest.kind == kind)
            .cloned()
            .or_else(|| (kind == GENERIC).then(Manifest::marked))
    }

    /// The built-in ones, then the user's own by name.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = &Arc<Manifest>> {
        self.manifests.iter()
    }

    fn add(&mut self, path: &Path, mistakes: &mut Vec<String>) -> Result<(), String> {
        let kind = path.file_stem().unwrap_or_default().to_string_lossy();
        if kind == GENERIC {
            return Err(format!("`{GENERIC}` is the kind of programs with no manifest: rename the file"));
        }
        let text = files::read_text(path).map_err(|error| format!("cannot read it: {error}"))?;
        let mut manifest = self.get(&kind).map_or_else(|| Manifest::new(&kind), Arc::unwrap_or_clone);
        let name = path.display().to_string();
        if (File { name: &name, text: &text, mistakes }).apply(&mut manifest) {
            manifest.origin = name;
            match self.manifests.iter_mut().find(|old| old.kind == kind) {
                Some(old) => *old = Arc::new(manifest),
                None => self.manifests.push(Arc::new(manifest)),
            }
        }
        Ok(())
    }
}

fn manifests_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    // Editors keep their locks and drafts in hidden files.
    let is_hidden =
        |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "toml") && !is_hidden(path));
    paths.sort();
    Ok(paths)
}
