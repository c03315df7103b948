//! What the page knows of a task's files and notes.

pub mod notes;
pub mod tabs;
pub mod text;
pub mod tree;

pub fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Empty for the task's own.
pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

/// What is left of a path that is `top` or below it: nothing, or a slash and more.
pub fn below<'a>(path: &'a str, top: &str) -> Option<&'a str> {
    path.strip_prefix(top).filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Where a relative link in a folder leads, unless that is out of the task. A leading slash starts from the top.
pub fn resolve(folder: &str, link: &str) -> Option<String> {
    let mut names = Vec::new();
    for name in if link.starts_with('/') { "" } else { folder }.split('/').chain(link.split('/')) {
        match name {
            "" | "." => {}
            ".." => _ = names.pop()?,
            _ => names.push(name),
        }
    }
    Some(names.join("/"))
}

pub fn size(bytes: u64) -> String {
    match bytes {
        ..1024 => overpane_shared::review::counted(bytes as usize, "byte"),
        1024..0x10_0000 => format!("{:.1} KiB", bytes as f64 / 1024.0),
        _ => format!("{:.1} MiB", bytes as f64 / 1024.0 / 1024.0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_is_followed_from_its_folder_and_not_out_of_the_task() {
        assert_eq!(resolve("docs/a", "./../b c.md").as_deref(), Some("docs/b c.md"));
        assert_eq!(resolve("docs", "/src/x.rs").as_deref(), Some("src/x.rs"));
        assert_eq!(resolve("docs", "../../x"), None);
    }
}
