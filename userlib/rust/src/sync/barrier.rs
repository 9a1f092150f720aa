// SPDX-License-Identifier: MIT

use std::num::NonZeroU32;
use std::thread::panicking;

use crate::{abi, Result};

object! {
    /// Keeps a number of parties in step, round after round.
    Barrier: OBJECT_BARRIER, new(parties: NonZeroU32) => parties.get()
}

/// A party's place in one round of a [`Barrier`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Arrival {
    /// How many came before it.
    pub index: u32,
    /// Whether it was the last.
    pub is_leader: bool,
}

impl Arrival {
    fn new(result: u32) -> Self {
        Self { index: result & !abi::BARRIER_LEADER, is_leader: result & abi::BARRIER_LEADER != 0 }
    }
}

/// A standing party's seat. If its process dies or its thread panics, the barrier breaks, so that
/// the others do not wait for ever. Dropping it otherwise just leaves.
#[derive(Debug)]
#[must_use = "dropping it leaves the barrier"]
pub struct Seat {
    barrier: Barrier,
    /// A destructor that joins during a panic is not cut short by that panic.
    taken_in_panic: bool,
}

impl Barrier {
    forms! {
        /// Waits for the other parties. A wait that fails, or is dropped before the round is
        /// complete, is no arrival. One that is dropped later is one, so do not repeat it. While
        /// the barrier is broken, it fails with [`Abandoned`](crate::ErrorKind::Abandoned).
        fn wait / try_wait / wait_blocking / wait_timeout (self: &Self) -> Result<Arrival> {
            thread(wait) => self.0.wait(abi::IOC_WAIT, wait).map(Arrival::new),
            task => self.0.wait_async(abi::IOC_WAIT).await.map(Arrival::new),
        }
    }

    /// Takes a seat.
    pub fn join(&self) -> Result<Seat> {
        self.0.command(abi::IOC_BARRIER_JOIN, 0)?;
        Ok(Seat { barrier: self.clone(), taken_in_panic: panicking() })
    }

    /// Breaks it, which ends every wait.
    pub fn abort(&self) -> Result<()> {
        self.0.command(abi::IOC_BARRIER_BREAK, 0).map(drop)
    }

    /// Mends it, if it is broken. It needs control.
    pub fn reset(&self) -> Result<()> {
        self.0.command(abi::IOC_RESET, 0).map(drop)
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        // Whoever could join can do both, unless it is a forked child, which has no seat.
        let left = self.barrier.0.command(abi::IOC_BARRIER_LEAVE, 0).is_ok();
        if left && panicking() && !self.taken_in_panic {
            let _ = self.barrier.abort();
        }
    }
}
