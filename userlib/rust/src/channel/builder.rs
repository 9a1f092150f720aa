// SPDX-License-Identifier: MIT

use std::fmt;
use std::marker::PhantomData;
use std::num::NonZeroUsize;
use std::os::unix::io::AsFd;

use super::policy::*;
use super::{Handle, Receiver, Sender};
use crate::sys::{channel as sys, narrow};
use crate::{abi, device, Error, Name, Result};

/// The options of a new channel, whose ends are `S` and `R`. Each kind's module has a `builder`.
///
/// An option that changes what an end can do changes its type. One that the kind does not take
/// makes [`build`](Self::build) fail with [`InvalidInput`](crate::ErrorKind::InvalidInput).
#[must_use]
pub struct Builder<S, R> {
    pub(crate) config: abi::Config,
    pub(crate) initial: Vec<u8>,
    ends: PhantomData<fn() -> (S, R)>,
}

impl<S, R> Builder<S, R> {
    pub(crate) fn new(kind: u32) -> Self {
        let config = abi::Config { kind, capacity: abi::CAPACITY_DEFAULT, ..abi::Config::ZERO };
        Self { config, initial: Vec::new(), ends: PhantomData }
    }

    pub(crate) fn with<S2, R2>(mut self, option: u32) -> Builder<S2, R2> {
        self.config.options |= option;
        Builder { config: self.config, initial: self.initial, ends: PhantomData }
    }

    pub(crate) fn holding<S2>(mut self, capacity: u32) -> Builder<S2, R> {
        self.config.capacity = capacity;
        self.with(0)
    }

    /// Sets the longest message. The default is 64 KiB, and for a disruptor 256 bytes.
    pub fn max_size(mut self, bytes: usize) -> Self {
        self.config.max_size = narrow(bytes);
        self
    }

    /// Sets the most that the stored messages may occupy. The default is 64 MiB.
    pub fn max_bytes(mut self, bytes: u64) -> Self {
        self.config.max_bytes = bytes;
        self
    }

    /// Requires every message to have exactly `max_size` bytes.
    pub fn fixed_size(self) -> Self {
        self.with(abi::OPT_FIXED_SIZE)
    }

    /// Makes a message of each line that a program such as `cat` writes. Not with `fixed_size`.
    pub fn lines(self) -> Self {
        self.with(abi::OPT_LINES)
    }

    /// Tells receivers who sent each message. For queues, broadcasts and watches.
    pub fn credentials(self) -> Self {
        self.with(abi::OPT_CREDENTIALS)
    }

    /// Tells receivers when each message was sent. The same kinds, but no rendezvous.
    pub fn timestamps(self) -> Self {
        self.with(abi::OPT_TIMESTAMPS)
    }

    /// Lets messages carry senders and memfds. For oneshots, and queues that are no rendezvous.
    pub fn attachments(self) -> Self {
        self.with(abi::OPT_ATTACHMENTS)
    }
}

fn explain(error: Error) -> Error {
    error.explain(
        libc::EINVAL,
        "the kind does not take these options together, a size is above the module's limit, \
         or max_bytes is too small for max_size",
    )
}

impl<SC, SP, RC, RP> Builder<Sender<SC, SP>, Receiver<RC, RP>>
where
    SC: Cardinality,
    SP: SendPolicy,
    RC: Cardinality,
    RP: RecvPolicy,
{
    /// Creates an anonymous channel. Its sender has the control right.
    #[allow(clippy::type_complexity)]
    pub fn build(&self) -> Result<(Sender<SC, SP>, Receiver<RC, RP>)> {
        let device = device::open()?;
        let [tx, rx] = sys::create(device.as_fd(), self.config, &self.initial).map_err(explain)?;
        Ok((Sender::made(tx)?, Receiver::from_fd(rx)?))
    }

    /// Creates a named channel, which lasts until it is [unlinked](crate::unlink).
    /// A oneshot cannot have a name.
    pub fn create(&self, name: impl Into<Name>) -> Result<Handle> {
        let (node, device) = (name.into().node()?, device::open()?);
        let fd = sys::create_named(device.as_fd(), self.config, &self.initial, node);
        Handle::from_fd(fd.map_err(explain)?)
    }
}

impl<C, R> Builder<Sender<C, Bounded>, R> {
    /// Sets how many messages the queue holds. The default is 1024, and the most 2<sup>20</sup>.
    pub fn capacity(self, messages: NonZeroUsize) -> Self {
        self.holding(narrow(messages.get()))
    }

    /// Makes it hold none: a send ends when a receiver has the message.
    pub fn rendezvous(self) -> Self {
        self.holding(abi::CAPACITY_RENDEZVOUS)
    }

    /// Leaves only `max_bytes` to limit it, so that a send never waits.
    pub fn unbounded(self) -> Builder<Sender<C, Unbounded>, R> {
        self.holding(abi::CAPACITY_UNBOUNDED)
    }

    /// Makes a send to the full queue evict the oldest message, and never wait.
    pub fn drop_oldest(self) -> Builder<Sender<C, DropOldest>, R> {
        self.with(abi::OPT_DROP_OLDEST)
    }
}

impl<S, C> Builder<S, Receiver<C, Queue>> {
    /// Makes each message a [`Job`](super::Job), which returns unless it is acknowledged.
    pub fn ack(self) -> Builder<S, Receiver<C, Acked>> {
        self.with(abi::OPT_ACK)
    }
}

impl<S, R> Clone for Builder<S, R> {
    fn clone(&self) -> Self {
        Self { initial: self.initial.clone(), ..*self }
    }
}

impl<S, R> fmt::Debug for Builder<S, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").finish_non_exhaustive()
    }
}

/// Defines `single_sender` for a multicast's builder.
macro_rules! single_sender {
    ($policy:ty) => {
        impl<R> $crate::channel::Builder<$crate::channel::Sender<Many, $policy>, R> {
            /// Refuses a second sender while the first lives.
            pub fn single_sender(
                self,
            ) -> $crate::channel::Builder<$crate::channel::Sender<One, $policy>, R> {
                self.with($crate::abi::OPT_SINGLE_SENDER)
            }
        }
    };
}
pub(crate) use single_sender;
