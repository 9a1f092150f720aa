// SPDX-License-Identifier: MIT
//! An open object without its type, and how a task waits for one

use std::os::unix::io::{AsFd, BorrowedFd, OwnedFd};
use std::sync::Arc;

use crate::reactor::{unless_blocked, Edges, Interest, Source};
use crate::sys::{self, object as call};
use crate::wait::Wait;
use crate::{abi, device, name, Error, Name, Result};

/// What a wait returns: a number, and from a keyed computation a value
pub(crate) type Outcome = (u32, Vec<u8>);

#[derive(Debug)]
pub(crate) struct Member {
    pub source: Source,
    /// The object's, which all of its members share
    pub id: u64,
    /// The longest value, or 0
    pub max_size: usize,
}

impl Member {
    /// Checks that `fd` is an object of this kind, with at least these rights.
    pub fn adopt(kind: u32, rights: u32, fd: OwnedFd) -> Result<Arc<Self>> {
        device::check(fd.as_fd())?;
        let stat =
            call::stat(fd.as_fd(), &mut [], &mut []).map_err(|e| match e.is(libc::EBADF) {
                true => Error::wrong_type("it is a channel, not an object"),
                false => e,
            })?;
        if stat.config.kind != kind {
            return Err(Error::wrong_type("it is another kind of object"));
        }
        if rights & !stat.rights != 0 {
            return Err(Error::os(libc::EPERM));
        }
        let max_size = stat.config.max_size as usize;
        Ok(Arc::new(Self { source: Source::new(fd), id: stat.id, max_size }))
    }

    pub fn create(config: abi::ObjectConfig, name: Option<&Name>) -> Result<Arc<Self>> {
        let node = name.map_or(Ok(abi::PublishArgs::ZERO), Name::node)?;
        let device = device::open()?;
        let invalid = "a count or a size is out of range, or max_bytes is too small for max_size";
        let fd = call::create(device.as_fd(), config, node);
        Self::adopt(config.kind, 0, fd.map_err(|e| e.explain(libc::EINVAL, invalid))?)
    }

    pub fn open(kind: u32, name: &str, rights: u32) -> Result<Arc<Self>> {
        let mode = match rights {
            abi::RIGHT_OBSERVE => libc::O_RDONLY,
            abi::RIGHT_TAKE_PART => libc::O_WRONLY,
            _ => libc::O_RDWR,
        };
        Self::adopt(kind, rights, name::open(name, mode)?)
    }

    /// As `open`, but never a participant, which opening only to take part would make.
    pub fn open_to_stand_by(kind: u32, name: &str, rights: u32) -> Result<Arc<Self>> {
        let member = Self::open(kind, name, rights)?;
        match member.stat()?.participant {
            true => member.derive(|fd| call::clone(fd, 0)).map(Arc::new),
            false => Ok(member),
        }
    }

    pub fn open_or_create(config: abi::ObjectConfig, name: &Name) -> Result<Arc<Self>> {
        let open = || Self::open(config.kind, name.as_str(), 0);
        match open() {
            Err(e) if e.is(libc::ENOENT) => {}
            // A new node is root's for a moment. Creating its path waits for that, and unlike a
            // bare name cannot make a private twin of a system name.
            Err(e) if e.is(libc::EACCES) => {
                return Self::create(config, Some(&name.existing()?)).or_else(|_| open())
            }
            result => return result,
        }
        match Self::create(config, Some(name)) {
            Err(e) if e.is(libc::EEXIST) => open(),
            result => result,
        }
    }

    /// Another member of the same object
    pub fn derive(&self, how: impl FnOnce(BorrowedFd<'_>) -> Result<OwnedFd>) -> Result<Self> {
        Ok(Self { source: Source::new(how(self.fd())?), ..*self })
    }

    #[inline]
    pub fn fd(&self) -> BorrowedFd<'_> {
        self.source.fd()
    }

    #[inline]
    pub fn command(&self, request: u32, value: u32) -> Result<u32> {
        sys::command(self.fd(), request, value)
    }

    pub fn wait(&self, request: u32, wait: Wait) -> Result<u32> {
        call::wait(self.fd(), request, wait)
    }

    pub async fn wait_async(&self, request: u32) -> Result<u32> {
        let wait = |fd: BorrowedFd<'_>, wait| Ok((call::wait(fd, request, wait)?, Vec::new()));
        Ok(self.queue(false, &wait).await?.0)
    }

    /// Makes a call that can wait, in a task. Where all wait for the same thing, tasks can go
    /// `one_by_one`, so that any number of them need only one more descriptor.
    pub async fn queue(
        &self,
        one_by_one: bool,
        operation: &(dyn Fn(BorrowedFd<'_>, Wait) -> Result<Outcome> + Sync),
    ) -> Result<Outcome> {
        self.source.cooperate().await;
        if !one_by_one || self.source.line.is_empty() {
            unless_blocked!(operation(self.fd(), Wait::Never));
        }
        let turn = one_by_one.then(|| self.source.line.join());
        if let Some(turn) = &turn {
            turn.reach_front().await;
        }
        loop {
            let ticket = self.ticket()?;
            match operation(ticket.fd(), Wait::Queue) {
                Err(e) if e.is(libc::EINPROGRESS) => {}
                result => return result,
            }
            if let Some(outcome) = ticket.settled().await? {
                return Ok(outcome);
            }
        }
    }

    /// A member for one queued wait. Closing it withdraws that, or passes a grant on to the next
    /// in line, which is all that dropping a future has to do.
    pub fn ticket(&self) -> Result<Self> {
        self.derive(|fd| call::clone(fd, 0))
    }

    /// Waits for a ticket's queued wait, and collects it. `None` after a spurious wake-up,
    /// which withdraws the wait.
    pub async fn settled(&self) -> Result<Option<Outcome>> {
        let edges = Edges::new(self.fd(), Interest::Read)?;
        edges.next().await?;
        match call::end(self.fd(), self.max_size) {
            Err(e) if e.is(libc::ECANCELED) => Ok(None),
            result => result.map(Some),
        }
    }
}
