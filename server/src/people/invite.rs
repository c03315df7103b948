//! Turns an invite into a person with a grant.

use overpane_base::Error;
use overpane_shared::people::{Grant, Invite, Person, Role};
use overpane_store::Store;

use crate::panes::Panes;

/// A name has one grant, so inviting it again adds a way in and never changes what its devices may do.
pub async fn enrol(store: &Store, panes: &Panes, invite: &Invite) -> Result<Person, Error> {
    let grant = grant(panes, invite)?;
    let add = async |name: String| store.add_person(Person { name, grant: grant.clone() }).await;
    let Some(name) = &invite.name else {
        if grant.role != Role::Kiosk {
            return Err(Error::Invalid("`name` is missing. Only a kiosk can do without".to_owned()));
        }
        let (mut wall, mut number) = (add("wall".to_owned()).await?, 1);
        while wall.grant != grant {
            number += 1;
            wall = add(format!("wall-{number}")).await?;
        }
        return Ok(wall);
    };
    check_name(name)?;
    match add(name.clone()).await? {
        person if person.grant == grant => Ok(person),
        Person { name, grant } => Err(Error::Conflict(format!(
            "{name} is here already, as {}. Choose another name, or revoke this one first",
            grant.describe()
        ))),
    }
}

pub fn check_name(name: &str) -> Result<(), Error> {
    let is_plain = |letter: char| letter.is_alphanumeric() || " .-_+@'".contains(letter);
    let fault = match name {
        "" => return Err(Error::Invalid("the name is empty".to_owned())),
        _ if name.chars().count() > 100 => "is longer than 100 characters",
        // An agent's name begins with `@`.
        _ if !name.starts_with(char::is_alphanumeric) => "must begin with a letter or a digit",
        _ if name.ends_with(' ') => "ends in a space",
        _ if !name.chars().all(is_plain) => "may hold only letters, digits, spaces and .-_+@'",
        _ => return Ok(()),
    };
    Err(Error::Invalid(format!("the name {:?} {fault}", name.chars().take(100).collect::<String>())))
}

fn grant(panes: &Panes, invite: &Invite) -> Result<Grant, Error> {
    let mut grant = Grant { status_only: invite.status_only, ..Grant::of(invite.role) };
    for pane in &invite.panes {
        let found = panes.info(panes.locate(pane)?);
        grant.panes.push(found.ok_or_else(|| Error::NoPane(pane.clone()))?.id);
    }
    for project in &invite.projects {
        let invalid = |why: String| Error::Invalid(format!("the project {project:?} {why}"));
        if project.trim().is_empty() {
            return Err(invalid("names no folder".to_owned()));
        }
        let folder = panes.folder(Some(project)).canonicalize();
        let folder = folder.map_err(|error| invalid(format!("cannot be opened: {error}")))?;
        if !folder.is_dir() {
            return Err(invalid("is not a folder".to_owned()));
        }
        grant.projects.push(folder.to_string_lossy().into_owned());
    }
    if grant.role >= Role::Operator && grant != Grant::of(grant.role) {
        let why = "only viewers and kiosks can be limited, since a shell in one pane reaches all the others";
        return Err(Error::Invalid(why.to_owned()));
    }
    grant.panes.sort();
    grant.panes.dedup();
    grant.projects.sort();
    grant.projects.dedup();
    Ok(grant)
}
