// SPDX-License-Identifier: MIT
//! Every message to every receiver, from a preallocated ring.
//!
//! Its ends work as a broadcast's with backpressure do. Each can also [`map`](super::Sender::map)
//! the ring, and then moves messages in place, with no system call while nobody sleeps.

use std::os::unix::io::BorrowedFd;

use super::policy::{Disruptor, Many, One};
use super::Builder;
use crate::sys::channel as sys;
#[cfg(target_pointer_width = "64")]
pub use crate::sys::ring::{Claim, MappedReceiver, MappedSender, Slots, Strategy};
use crate::{abi, Error, Result};

/// The sender of a disruptor that has only one.
pub type SingleSender = super::Sender<One, Disruptor>;
/// A sender of a disruptor that has many.
pub type Sender = super::Sender<Many, Disruptor>;
/// One of up to 64 receivers.
pub type Receiver = super::Receiver<Many, Disruptor>;

/// A number of slots: a power of two, up to 2<sup>20</sup>.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RingSize(u32);

impl RingSize {
    /// Returns `None` for any other number.
    pub const fn new(slots: usize) -> Option<Self> {
        match slots.is_power_of_two() && slots <= abi::CAPACITY_MAX as usize {
            true => Some(Self(slots as u32)),
            false => None,
        }
    }

    /// Returns the number.
    pub const fn get(self) -> usize {
        self.0 as usize
    }
}

/// Starts a disruptor that has options or a name.
pub fn builder(size: RingSize) -> Builder<Sender, Receiver> {
    Builder::<Sender, _>::new(abi::KIND_DISRUPTOR_MULTI).holding(size.0)
}

/// Creates a disruptor with one sender, which claims slots without atomic operations.
pub fn single(size: RingSize) -> Result<(SingleSender, Receiver)> {
    builder(size).single_sender().build()
}

/// Creates a disruptor with many senders.
pub fn multi(size: RingSize) -> Result<(Sender, Receiver)> {
    builder(size).build()
}

impl<R> Builder<Sender, R> {
    /// Makes it a disruptor with one sender.
    pub fn single_sender(mut self) -> Builder<SingleSender, R> {
        self.config.kind = abi::KIND_DISRUPTOR_SINGLE;
        self.with(0)
    }
}

impl Receiver {
    /// Returns a new receiver that sees a message only after 1 to 16 `leaders`, which are
    /// receivers of one disruptor, mapped or not, have passed it.
    pub fn follow(leaders: &[BorrowedFd<'_>]) -> Result<Self> {
        let first = leaders.first().ok_or_else(|| Error::invalid("a follower needs a leader"))?;
        super::endpoint::inspect(*first, abi::ROLE_RECEIVER)?;
        Self::from_fd(sys::derive(*first, abi::IOC_SUBSCRIBE, 0, leaders)?)
    }
}
