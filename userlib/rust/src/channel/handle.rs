// SPDX-License-Identifier: MIT

use std::num::NonZeroUsize;
use std::os::unix::io::{AsFd, BorrowedFd, OwnedFd};

use super::policy::{Cardinality, RecvPolicy, SendPolicy};
use super::{endpoint, Message, Receiver, Sender, Stat};
use crate::reactor::Source;
use crate::sys::{channel as sys, command, narrow};
use crate::{abi, name, Result};

/// A named channel of any kind, seen from neither side. Dropping it leaves the name in place.
#[derive(Debug)]
pub struct Handle(Source);

descriptor!(Handle, 0);

impl Handle {
    /// Opens a name with the control right. It takes permission to read and write the node.
    pub fn open(name: &str) -> Result<Self> {
        Self::from_fd(name::open(name, libc::O_RDWR)?)
    }

    /// Opens a name only to look, or to make receivers. It takes permission to read the node.
    pub fn open_read_only(name: &str) -> Result<Self> {
        Self::from_fd(name::open(name, libc::O_RDONLY | libc::O_DIRECT)?)
    }

    /// Takes over a descriptor, and checks that it is a handle.
    pub fn from_fd(fd: OwnedFd) -> Result<Self> {
        endpoint::inspect(fd.as_fd(), abi::ROLE_HANDLE)?;
        Ok(Self(Source::new(fd)))
    }

    /// Returns a new sender with the control right, if the channel suits its type.
    pub fn sender<C: Cardinality, P: SendPolicy>(&self) -> Result<Sender<C, P>> {
        Sender::made(sys::derive(self.0.fd(), abi::IOC_OPEN, abi::OPEN_SENDER, &[])?)
    }

    /// Returns a new receiver, if the channel suits its type.
    pub fn receiver<C: Cardinality, P: RecvPolicy>(&self) -> Result<Receiver<C, P>> {
        Receiver::from_fd(sys::derive(self.0.fd(), abi::IOC_OPEN, abi::OPEN_RECEIVER, &[])?)
    }

    /// Ends all sending, for good. Receivers get what is left, and then the end of the channel.
    pub fn shutdown(&self) -> Result<()> {
        command(self.0.fd(), abi::IOC_SHUTDOWN, 0).map(drop)
    }

    /// Returns the channel's figures.
    pub fn stat(&self) -> Result<Stat> {
        Ok(Stat::new(&sys::stat(self.0.fd(), false)?))
    }

    /// Copies up to `limit` messages out of a queue or an overflow broadcast, from the sequence
    /// number `from` on. It takes none, never waits, and opens no attachment.
    pub fn browse(&self, from: u64, limit: usize) -> Result<Vec<Message>> {
        endpoint::browse(self.0.fd(), from, limit)
    }

    /// Changes the limits of a queue or a broadcast; `None` keeps one. It is for the channel's
    /// owner, and needs the control right. A bounded channel stays bounded, and the reverse.
    pub fn resize(&self, capacity: Option<NonZeroUsize>, max_bytes: Option<u64>) -> Result<()> {
        resize(self.0.fd(), capacity, max_bytes)
    }
}

pub(crate) fn resize(
    fd: BorrowedFd<'_>,
    capacity: Option<NonZeroUsize>,
    max_bytes: Option<u64>,
) -> Result<()> {
    // The ABI takes 0 for "as it is". No message fits into 1 byte either, so that is refused.
    let max_bytes = max_bytes.map_or(0, |bytes| bytes.max(1));
    sys::resize(fd, capacity.map_or(0, |capacity| narrow(capacity.get())), max_bytes)
}
