// SPDX-License-Identifier: MIT
//! An endpoint without its type, and what the typed ends have in common

use std::os::unix::io::{AsFd, BorrowedFd, OwnedFd};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::policy::sealed::{Cardinality, Policy};
use super::Message;
use crate::reactor::Source;
use crate::sys::channel::{self as sys, Fetch};
use crate::wait::Wait;
use crate::{abi, device, Error, Result};

/// The least room that a receive offers
const SMALL: usize = 64;
/// The room for each message of a batch, unless the last one was longer
const BATCH_ROOM: usize = 4096;

pub(crate) struct Endpoint {
    pub source: Source,
    /// A resize changes only the numbers of `capacity` and `max_bytes`, which nothing here uses.
    pub config: abi::Config,
    /// The last message's length is the guess for the next.
    last_len: AtomicUsize,
}

/// Returns the figures of an unknown file, if it is of this role.
pub(crate) fn inspect(fd: BorrowedFd<'_>, role: u32) -> Result<abi::Stat> {
    device::check(fd)?;
    match sys::stat(fd, false) {
        Ok(stat) if stat.role == role => Ok(stat),
        Ok(stat) => Err(Error::wrong_type(match stat.role {
            abi::ROLE_SENDER => "the descriptor is a sender",
            abi::ROLE_RECEIVER => "the descriptor is a receiver",
            _ => "the descriptor is a handle",
        })),
        Err(e) if e.is(libc::EBADF) => Err(Error::wrong_type("it is an object, not a channel")),
        Err(e) => Err(e),
    }
}

pub(crate) fn is_single(config: &abi::Config, role: u32) -> bool {
    match config.kind {
        abi::KIND_ONESHOT | abi::KIND_SPSC => true,
        abi::KIND_MPSC => role == abi::ROLE_RECEIVER,
        abi::KIND_SPMC | abi::KIND_DISRUPTOR_SINGLE => role == abi::ROLE_SENDER,
        _ => role == abi::ROLE_SENDER && config.options & abi::OPT_SINGLE_SENDER != 0,
    }
}

impl Endpoint {
    pub fn new(fd: OwnedFd, config: abi::Config) -> Self {
        Self { source: Source::new(fd), config, last_len: AtomicUsize::new(0) }
    }

    /// Checks a descriptor against the type that it is to have.
    pub fn adopt<C: Cardinality, P: Policy>(fd: OwnedFd, role: u32) -> Result<Self> {
        let config = inspect(fd.as_fd(), role)?.config;
        if !P::describes(&config) {
            return Err(Error::wrong_type(
                "the channel's kind, capacity, ack or drop_oldest does not suit this type",
            ));
        }
        if C::SHARED && is_single(&config, role) {
            return Err(Error::wrong_type("this side of the channel is single"));
        }
        if role == abi::ROLE_RECEIVER && config.options & abi::OPT_ACK != 0 {
            // A killed worker's job has to return although its parent shares the receiver.
            sys::settings(fd.as_fd(), abi::SET_PER_PROCESS, abi::SET_PER_PROCESS, 0)?;
        }
        if role == abi::ROLE_RECEIVER && config.kind == abi::KIND_BROADCAST_OVERFLOW {
            sys::settings(fd.as_fd(), abi::SET_SKIP_LAG, 0, 0)?;
        }
        Ok(Self::new(fd, config))
    }

    #[inline]
    pub fn fd(&self) -> BorrowedFd<'_> {
        self.source.fd()
    }

    pub fn max_size(&self) -> usize {
        self.config.max_size as usize
    }

    pub fn set(&self, setting: u32, on: bool) -> Result<()> {
        sys::settings(self.fd(), setting, if on { setting } else { 0 }, 0)
    }

    #[inline]
    fn recv_flags(&self) -> u32 {
        match self.config.kind {
            abi::KIND_BROADCAST_OVERFLOW => abi::RECV_STOP_AT_LAG,
            _ => 0,
        }
    }

    #[inline]
    pub fn recv_into(&self, buffer: &mut [u8], wait: Wait) -> Result<usize> {
        sys::recv_into(self.fd(), buffer, self.recv_flags(), wait)
    }

    pub fn recv(&self, wait: Wait) -> Result<Vec<u8>> {
        let room = self.last_len.load(Relaxed).max(SMALL);
        let mut data = sys::recv(self.fd(), room, self.recv_flags(), wait)?;
        self.last_len.store(data.len(), Relaxed);
        if room > 2 * data.len().max(SMALL) {
            data.shrink_to_fit();
        }
        Ok(data)
    }

    pub fn peek(&self) -> Result<Option<Vec<u8>>> {
        match sys::recv(self.fd(), SMALL, abi::RECV_PEEK, Wait::Never) {
            Err(e) if e.is(libc::EAGAIN) || e == Error::END => Ok(None),
            result => result.map(Some),
        }
    }

    pub fn recv_messages(&self, limit: usize, wait: Wait) -> Result<Vec<Message>> {
        check_limit(limit)?;
        let room = self.last_len.load(Relaxed).max(BATCH_ROOM).min(self.max_size());
        let batch =
            sys::fetch(self.fd(), Fetch::Recv { flags: self.recv_flags(), wait }, limit, room)?;
        self.last_len.store(batch[0].data.len(), Relaxed);
        Ok(batch.into_iter().map(Message::new).collect())
    }

    pub fn recv_message(&self, wait: Wait) -> Result<Message> {
        Ok(self.recv_messages(1, wait)?.swap_remove(0))
    }
}

pub(crate) fn check_limit(limit: usize) -> Result<()> {
    (limit > 0).then_some(()).ok_or_else(|| Error::invalid("a batch's limit is at least 1"))
}

pub(crate) fn browse(fd: BorrowedFd<'_>, from: u64, limit: usize) -> Result<Vec<Message>> {
    check_limit(limit)?;
    let mut found = Vec::<Message>::new();
    while found.len() < limit {
        let from = found.last().map_or(from, |last| last.seq() + 1);
        match sys::fetch(fd, Fetch::Browse { from }, limit - found.len(), BATCH_ROOM) {
            Err(e) if e == Error::END => break,
            batch => found.extend(batch?.into_iter().map(Message::new)),
        }
    }
    Ok(found)
}

/// Defines a typed end, with what senders and receivers both can do.
macro_rules! end {
    ($(#[$doc:meta])* $name:ident, $policy:ident, $role:expr, $mode:expr) => {
        $(#[$doc])*
        pub struct $name<C, P> {
            pub(crate) end: Arc<Endpoint>,
            marker: std::marker::PhantomData<(C, P)>,
        }

        impl<C: Cardinality, P: $policy> $name<C, P> {
            /// Joins a named channel, by its bare name or its path. It never waits.
            pub fn open(name: &str) -> Result<Self> {
                Self::from_fd(crate::name::open(name, $mode)?)
            }

            /// Takes over a descriptor that was inherited or attached, and checks its type.
            /// After an error it is closed.
            ///
            /// For all who share a receiver, this turns on `PER_PROCESS` on a queue with `ack`,
            /// and turns off `SKIP_LAG` on an overflow broadcast.
            pub fn from_fd(fd: OwnedFd) -> Result<Self> {
                Ok(Self::wrap(Arc::new(Endpoint::adopt::<C, P>(fd, $role)?)))
            }

            /// For an endpoint that has just been made, and so is shared with nobody.
            pub(crate) fn made(fd: OwnedFd) -> Result<Self> {
                let made = Self::from_fd(fd)?;
                if $role == abi::ROLE_SENDER && made.end.config.options & abi::OPT_LINES != 0 {
                    made.set_stream(true)?;
                }
                Ok(made)
            }

            pub(crate) fn wrap(end: Arc<Endpoint>) -> Self {
                Self { end, marker: std::marker::PhantomData }
            }

            /// Turns it into a descriptor, for example to become a child's `Stdio`.
            pub fn into_fd(self) -> Result<OwnedFd> {
                self.end.source.duplicate()
            }

            /// Returns the length of the longest message that the channel takes.
            pub fn max_size(&self) -> usize {
                self.end.max_size()
            }

            /// Returns the channel's figures, and clears the `EPOLLPRI` of
            /// [`set_watch_peers`](Self::set_watch_peers).
            pub fn stat(&self) -> Result<super::Stat> {
                Ok(super::Stat::new(&sys::stat(self.end.fd(), true)?))
            }

            /// Makes blocking calls poll for so long, at most 1 ms, before they sleep.
            pub fn set_spin(&self, spin: std::time::Duration) -> Result<()> {
                let ns = u32::try_from(spin.as_nanos()).unwrap_or(u32::MAX);
                sys::settings(self.end.fd(), abi::SET_SPIN_NS, 0, ns)
            }

            /// Lets a program that gets the descriptor use it as a byte stream, with `read` and
            /// `write`. It is on after [`open`](Self::open) and for a new sender of lines, and
            /// changes nothing for this crate.
            pub fn set_stream(&self, on: bool) -> Result<()> {
                self.end.set(abi::SET_STREAM, on)
            }

            /// Makes the descriptor poll `EPOLLPRI` when a peer comes or goes.
            pub fn set_watch_peers(&self, on: bool) -> Result<()> {
                self.end.set(abi::SET_WATCH_PEERS, on)
            }
        }

        impl<P: $policy> $name<Many, P> {
            /// Makes another endpoint in the kernel, with a descriptor and settings of its own.
            /// A multicast's receiver starts at this one's position.
            pub fn try_clone(&self) -> Result<Self> {
                Self::made(sys::derive(self.end.fd(), abi::IOC_CLONE, 0, &[])?)
            }
        }

        impl<C, P> std::fmt::Debug for $name<C, P> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.end.fd()).finish()
            }
        }

        descriptor!($name<C, P>, end);
    };
}
