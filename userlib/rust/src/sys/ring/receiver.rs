// SPDX-License-Identifier: MIT

use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::thread::panicking;
use std::{fmt, ptr::addr_of, slice};

use super::{acquire, control, Ring, Strategy};
use crate::channel::disruptor::Receiver;
use crate::wait::Wait;
use crate::{abi, Error, Result};

/// The limit of a receiver that follows nobody
const NO_LEADERS: u64 = u64::MAX;

/// A disruptor's receiver that reads messages in place.
pub struct MappedReceiver {
    ring: Ring,
    position: Position,
}

descriptor!(MappedReceiver, ring);

struct Position {
    /// The first sequence that it has not passed
    next: u64,
    /// Where its leaders stood when it last looked
    limit: u64,
}

impl Receiver {
    /// Maps the ring.
    ///
    /// # Safety
    ///
    /// As for [a sender](crate::channel::Sender::map).
    pub unsafe fn map(self, strategy: Strategy) -> Result<MappedReceiver> {
        let ring = Ring::map(self.end, false, strategy)?;
        assert!(ring.layout.id < abi::RING_PLACES);
        let next = ring.own_cursor()[0].load(Relaxed);
        Ok(MappedReceiver { ring, position: Position { next, limit: next } })
    }
}

impl MappedReceiver {
    forms! {
        /// Lends 1 to `limit` messages with consecutive numbers. It waits only for the first.
        fn recv / try_recv / recv_blocking / recv_timeout
            (self: &mut Self, limit: usize) -> Result<Slots<'_>> {
            thread(wait) => {
                let Self { ring, position } = self;
                let count = ring.persist(1, wait, || position.ready(ring, limit))?;
                Ok(Slots { ring, position, count, lent_in_panic: panicking() })
            },
            task => {
                let Self { ring, position } = self;
                let count = ring.persist_async(1, || position.ready(ring, limit)).await?;
                Ok(Slots { ring, position, count, lent_in_panic: panicking() })
            },
        }
    }
}

impl Ring {
    /// `next` and `skipped`
    #[inline]
    fn own_cursor(&self) -> &[AtomicU64; 2] {
        // SAFETY: a receiver's own page starts with its `RingCursor`, which is two such words.
        unsafe { &*self.own.start.cast() }
    }

    /// The length in the word of `seq`, if that is finished. A: this pairs with its publication.
    #[inline]
    fn finished(&self, seq: u64) -> Option<usize> {
        let len = acquire(self.word(seq)).wrapping_sub(self.lap(seq));
        (len < abi::SLOT_CLAIMED.into()).then_some(len as usize)
    }

    /// Any other length marks a slot that was abandoned.
    #[inline]
    fn is_message(&self, len: usize) -> bool {
        (1..=self.end.max_size()).contains(&len)
    }
}

impl Position {
    /// Returns how many messages there are at `next`, or `EAGAIN`.
    #[inline]
    fn ready(&mut self, ring: &Ring, limit: usize) -> Result<usize> {
        match self.run(ring, limit as u64, true) {
            0 => self.look_further(ring, limit),
            count => Ok(count),
        }
    }

    /// Counts the finished slots from `next` on that are messages, or that are not.
    #[inline]
    fn run(&self, ring: &Ring, most: u64, messages: bool) -> usize {
        let most = most.min(ring.mask + 1).min(self.limit - self.next);
        let alike =
            |&seq: &u64| ring.finished(seq).map(|len| ring.is_message(len)) == Some(messages);
        (self.next..self.next + most).take_while(alike).count()
    }

    fn look_further(&mut self, ring: &Ring, limit: usize) -> Result<usize> {
        if limit == 0 {
            return Err(Error::invalid("a batch's limit is at least 1"));
        }
        let orphaned = self.limit != NO_LEADERS && self.read_leaders(ring);
        let abandoned = self.run(ring, u64::MAX, false);
        if abandoned > 0 {
            let skipped = &ring.own_cursor()[1];
            skipped.store(skipped.load(Relaxed) + abandoned as u64, Relaxed);
            self.pass(ring, abandoned);
        }
        let count = self.run(ring, limit as u64, true);
        if count > 0 {
            return Ok(count);
        }
        // Only the kernel knows whether a claim is still to be published.
        if orphaned || ring.state() & abi::RING_CLOSED != 0 {
            ring.ask_kernel(1, Wait::Never)?;
        }
        Err(Error::os(libc::EAGAIN))
    }

    /// Updates `limit`, and returns whether it can never rise again.
    fn read_leaders(&mut self, ring: &Ring) -> bool {
        let place = ring.layout.id as usize;
        // F: in this order, against the kernel's releases when a leader ends
        let leaders = acquire(control!(ring, AtomicU64, places[place].leaders));
        let slowest = ring.cursors(leaders).map(|cursor| cursor.min(NO_LEADERS - 1)).min();
        let end = acquire(control!(ring, AtomicU64, places[place].end));
        self.limit = slowest.unwrap_or(NO_LEADERS).min(end).max(self.next);
        end <= self.next
    }

    #[inline]
    fn pass(&mut self, ring: &Ring, count: usize) {
        self.next += count as u64;
        // B: senders and followers touch the slots only after they have seen this.
        ring.own_cursor()[0].store(self.next, Release);
        let place = ring.layout.id as usize;
        ring.tell(control!(ring, AtomicU32, places[place].bell));
    }
}

/// Messages that are read where they lie. Dropping it passes them all, so that senders can use
/// the slots again and followers see them. After a panic they stay, and come again.
#[must_use = "dropping it passes the messages"]
pub struct Slots<'a> {
    ring: &'a Ring,
    position: &'a mut Position,
    count: usize,
    /// A destructor that receives during a panic is not cut short by that panic.
    lent_in_panic: bool,
}

impl Slots<'_> {
    /// Returns the sequence number of the first message.
    pub fn seq(&self) -> u64 {
        self.position.next
    }

    /// Returns the messages, of which there is at least one.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        let (ring, first) = (self.ring, self.position.next);
        (0..self.count).map(move |index| {
            let seq = first + index as u64;
            let len = (ring.word(seq).load(Relaxed) as u32).min(ring.end.config.max_size);
            // SAFETY: the slot has `max_size` bytes. It is published, and no sender claims it
            // before this cursor has passed it, which takes `self`.
            unsafe { slice::from_raw_parts(ring.slot(seq).cast::<u8>(), len as usize) }
        })
    }

    /// Passes at most the first `count` messages. The others come again.
    pub fn release(mut self, count: usize) {
        self.position.pass(self.ring, count.min(self.count));
        self.count = 0;
    }
}

impl Drop for Slots<'_> {
    #[inline]
    fn drop(&mut self) {
        if self.count > 0 && (self.lent_in_panic || !panicking()) {
            self.position.pass(self.ring, self.count);
        }
    }
}

impl fmt::Debug for MappedReceiver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("MappedReceiver").field(&self.ring.fd()).finish()
    }
}

impl fmt::Debug for Slots<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Slots").field("seq", &self.seq()).field("count", &self.count).finish()
    }
}
