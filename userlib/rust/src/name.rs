// SPDX-License-Identifier: MIT
//! From what a user calls a channel or object to its node

use std::fs::{self, File};
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::os::unix::io::{AsFd, OwnedFd};
use std::path::Path;

use crate::{abi, device, sys, Error, Result};

/// The name of a new channel or object, and who may open it. A string converts into one.
///
/// A bare name has 1 to 63 of `A-Za-z0-9._-`. Root's goes into `/dev/mea`, and another user's
/// into `/dev/mea/user/UID`. Either path can also be spelt out. Opening a bare name looks in both.
#[derive(Clone, Debug)]
pub struct Name {
    text: String,
    mode: Option<u32>,
    owner: Option<u32>,
    group: Option<u32>,
}

impl Name {
    /// A node that belongs to the caller, with mode 0600.
    pub fn new(name: impl Into<String>) -> Self {
        Self { text: name.into(), mode: None, owner: None, group: None }
    }

    /// Sets the node's permissions.
    #[must_use]
    pub fn mode(self, mode: u32) -> Self {
        Self { mode: Some(mode), ..self }
    }

    /// Sets the node's owner. Another user needs `CAP_CHOWN`.
    #[must_use]
    pub fn owner(self, uid: u32) -> Self {
        Self { owner: Some(uid), ..self }
    }

    /// Sets the node's group. One that the caller is not in needs `CAP_CHOWN`.
    #[must_use]
    pub fn group(self, gid: u32) -> Self {
        Self { group: Some(gid), ..self }
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.text
    }

    /// The same, with the path of the node that has this name now
    pub(crate) fn existing(&self) -> Result<Self> {
        Ok(Self { text: existing_path(&self.text)?, ..*self })
    }

    /// The fields that the creation of a channel and of an object have in common
    pub(crate) fn node(&self) -> Result<abi::PublishArgs> {
        let euid = sys::euid();
        let place = match self.text.contains('/') {
            true => Place::of_path(&self.text)?,
            false => Place::new((euid != 0).then_some(euid), &self.text)?,
        };
        if matches!(place.user, Some(user) if user != euid) {
            return Err(Error::os(libc::EPERM).explain(libc::EPERM, "another user's directory"));
        }
        let flag = |given: Option<u32>, flag| given.map_or(0, |_| flag);
        Ok(abi::PublishArgs {
            flags: place.user.map_or(abi::CREATE_SYSTEM, |_| 0)
                | flag(self.mode, abi::CREATE_MODE)
                | flag(self.owner, abi::CREATE_OWNER)
                | flag(self.group, abi::CREATE_GROUP),
            mode: self.mode.unwrap_or(0),
            uid: self.owner.unwrap_or(0),
            gid: self.group.unwrap_or(0),
            name: place.field(),
        })
    }
}

impl<T: AsRef<str>> From<T> for Name {
    fn from(name: T) -> Self {
        Self::new(name.as_ref())
    }
}

/// A valid name, in a user's directory or among the system's
struct Place {
    user: Option<u32>,
    name: String,
}

impl Place {
    fn new(user: Option<u32>, name: &str) -> Result<Self> {
        let valid = (1..abi::NAME_SIZE as usize).contains(&name.len())
            && name.bytes().all(|c| c.is_ascii_alphanumeric() || b"._-".contains(&c))
            && !name.starts_with(['.', '-'])
            && name != "user";
        let rule = "a name is 1 to 63 of A-Za-z0-9._-, starts with no . or -, and is not \"user\"";
        valid.then(|| Self { user, name: name.into() }).ok_or_else(|| Error::invalid(rule))
    }

    fn of_path(path: &str) -> Result<Self> {
        let elsewhere = Error::invalid("the path is not /dev/mea/NAME or /dev/mea/user/UID/NAME");
        let (directory, name) = path.rsplit_once('/').ok_or_else(|| elsewhere.clone())?;
        let user = directory.rsplit('/').next().and_then(|uid| uid.parse().ok());
        let place = Self::new(user, name)?;
        (place.path() == path).then_some(place).ok_or(elsewhere)
    }

    /// The one place of a bare name for which `exists` holds
    fn find(name: &str, exists: impl Fn(&str) -> bool) -> Result<Self> {
        let (system, own) = (Self::new(None, name)?, Self::new(Some(sys::euid()), name)?);
        match (exists(&system.path()), own.user != Some(0) && exists(&own.path())) {
            (true, false) => Ok(system),
            (false, true) => Ok(own),
            (true, true) => Err(Error::new(
                crate::ErrorKind::InvalidInput,
                libc::ENOTUNIQ,
                "both the system and this user have that name; give the path",
            )),
            (false, false) => Err(missing()),
        }
    }

    fn path(&self) -> String {
        match self.user {
            Some(uid) => format!("{}/{uid}/{}", abi::USER_DIR, self.name),
            None => format!("{}/{}", abi::SYSTEM_DIR, self.name),
        }
    }

    fn field(&self) -> [u8; abi::NAME_SIZE as usize] {
        let mut field = [0; abi::NAME_SIZE as usize];
        field[..self.name.len()].copy_from_slice(self.name.as_bytes());
        field
    }
}

/// Without the module every name is missing, and that is the better thing to say.
fn missing() -> Error {
    match device::open() {
        Err(e) if e.kind() == crate::ErrorKind::Unsupported => e,
        _ => Error::os(libc::ENOENT).explain(libc::ENOENT, "no channel or object has that name"),
    }
}

fn existing_path(name: &str) -> Result<String> {
    match name.contains('/') {
        true => Ok(name.into()),
        false => Ok(Place::find(name, |path| Path::new(path).exists())?.path()),
    }
}

/// Opens a bare name or any path, with the flags of `open(2)`.
pub(crate) fn open(name: &str, flags: i32) -> Result<OwnedFd> {
    let path = existing_path(name)?;
    // Opening a FIFO would wait.
    if !fs::metadata(&path).map_err(Error::from_io)?.file_type().is_char_device() {
        return Err(device::FOREIGN);
    }
    let file = File::options()
        .read(flags & libc::O_ACCMODE != libc::O_WRONLY)
        .write(flags & libc::O_ACCMODE != libc::O_RDONLY)
        .custom_flags(flags | libc::O_NOCTTY)
        .open(path);
    Ok(file.map_err(Error::from_io)?.into())
}

/// Removes a name. Those who have the channel or object open keep it.
///
/// It fails with [`NotEmpty`](crate::ErrorKind::NotEmpty) if a channel has messages and no
/// receiver, or if an object is open anywhere.
pub fn unlink(name: &str) -> Result<()> {
    remove(name, abi::UNLINK_IF_EMPTY)
}

/// Removes a name, even if that discards messages or the object is in use.
pub fn force_unlink(name: &str) -> Result<()> {
    remove(name, 0)
}

fn remove(name: &str, flags: u32) -> Result<()> {
    // A name outlives a node that was deleted with rm.
    let registered = |path: &str| {
        let entry = path.trim_start_matches("/dev/").replace('/', "!");
        Path::new(path).exists() || Path::new(abi::SYSFS_DIR).join(entry).exists()
    };
    let place = match name.contains('/') {
        true => Place::of_path(name)?,
        false => Place::find(name, registered)?,
    };
    let args = abi::UnlinkArgs {
        flags: flags | place.user.map_or(abi::UNLINK_SYSTEM, |_| 0),
        uid: place.user.unwrap_or(0),
        name: place.field(),
    };
    sys::unlink(device::open()?.as_fd(), args)
}
