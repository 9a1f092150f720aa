// SPDX-License-Identifier: MIT

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{compiler_fence, fence, AtomicU32, AtomicU64};
use std::{fmt, mem, ptr::addr_of, slice};

use super::{acquire, control, ioctl, Ring, Strategy};
use crate::channel::policy::{Cardinality, Disruptor};
use crate::channel::Sender;
use crate::sys::channel::derive;
use crate::{abi, Error, Result};

const CLAIMED: u64 = abi::SLOT_CLAIMED as u64;
/// What `laps_ahead` says of a word that still speaks of the lap before
const LAP_BEHIND: u32 = u32::MAX;
/// The kernel has to look at the ring before its idea of the lap is 2^32 old.
const LAPS_UNSEEN: u64 = 1 << 30;
/// How often other senders may get in first before a claim counts as having to wait
const TRIES: u32 = 1024;

/// A disruptor's sender that writes messages in place. Each thread maps a sender of its own.
pub struct MappedSender {
    ring: Ring,
    head: Head,
}

descriptor!(MappedSender, ring);

/// Where a sender believes the free slots to be
struct Head {
    /// The first sequence that it does not know to be claimed
    next: u64,
    /// How far it may claim without reading the cursors again
    limit: u64,
}

impl<C: Cardinality> Sender<C, Disruptor> {
    /// Maps the ring. It needs the control right.
    ///
    /// # Safety
    ///
    /// Every process that maps this ring follows its protocol, as this crate and `libmea` do:
    /// a mapped sender is able to write to a slot that Rust has lent out. A forked child neither
    /// uses nor drops the result, since it does not inherit the mapping.
    pub unsafe fn map(self, strategy: Strategy) -> Result<MappedSender> {
        // An endpoint waits for one number of slots at a time, so a clone needs its own.
        let end = match C::SHARED {
            true => Self::made(derive(self.end.fd(), abi::IOC_CLONE, 0, &[])?)?.end,
            false => self.end,
        };
        let ring = Ring::map(end, true, strategy)?;
        Ok(MappedSender { ring, head: Head { next: 0, limit: 0 } })
    }
}

impl MappedSender {
    forms! {
        /// Claims `count` slots in a row, at most the capacity, and waits for room for them all.
        fn claim / try_claim / claim_blocking / claim_timeout
            (self: &mut Self, count: usize) -> Result<Claim<'_>> {
            thread(wait) => {
                let Self { ring, head } = self;
                let count = ring.check_count(count)?;
                let seq = ring.persist(count, wait, || head.claim(ring, count))?;
                Ok(Claim { ring, seq, count })
            },
            task => {
                let Self { ring, head } = self;
                let count = ring.check_count(count)?;
                let seq = ring.persist_async(count, || head.claim(ring, count)).await?;
                Ok(Claim { ring, seq, count })
            },
        }

        /// Copies a message into the next slot, and publishes it.
        fn send / try_send / send_blocking / send_timeout
            (self: &mut Self, data: &[u8]) -> Result<()> {
            thread(wait) => {
                let Self { ring, head } = self;
                ring.check_len(data.len())?;
                let seq = ring.persist(1, wait, || head.claim(ring, 1))?;
                Claim { ring, seq, count: 1 }.publish_copy(data)
            },
            task => {
                self.ring.check_len(data.len())?;
                self.claim(1).await?.publish_copy(data)
            },
        }
    }
}

impl Ring {
    #[inline]
    fn check_count(&self, count: usize) -> Result<u32> {
        match (count as u64).wrapping_sub(1) <= self.mask {
            true => Ok(count as u32),
            false => Err(Error::invalid("a claim has 1 to capacity slots")),
        }
    }

    #[inline]
    fn check_len(&self, len: usize) -> Result<()> {
        let (config, most) = (&self.end.config, self.end.max_size());
        let least = if config.options & abi::OPT_FIXED_SIZE != 0 { most } else { 1 };
        (least..=most).contains(&len).then_some(()).ok_or_else(|| Error::os(libc::EMSGSIZE))
    }

    /// Reads the word of `seq`, and says how many laps later it was written.
    /// A: the load pairs with the stores of a claim and of its publication.
    #[inline]
    fn laps_ahead(&self, seq: u64) -> (u64, u32) {
        let word = self.word(seq).load(Acquire);
        (word, (word.wrapping_sub(self.lap(seq)) >> abi::SLOT_LAP_SHIFT) as u32)
    }

    fn abandon(&self, seq: u64) {
        let mut args = abi::RingAbandonArgs { seq };
        // SAFETY: the structure has no pointer. It fails only if the claim is gone already.
        let _ = unsafe { ioctl(self.fd(), abi::IOC_RING_ABANDON, &mut args) };
    }
}

impl Head {
    /// Returns the claim's first sequence, or `EAGAIN`.
    #[inline]
    fn claim(&mut self, ring: &Ring, count: u32) -> Result<u64> {
        let count = u64::from(count);
        match ring.state() {
            0 => {}
            state if state & abi::RING_CLOSED != 0 => return Err(Error::os(libc::EPIPE)),
            _ => return Err(Error::os(libc::ENOTCONN)),
        }
        let seq = match self.take(ring, count) {
            Some(seq) => seq,
            None => self.search(ring, count).ok_or_else(|| Error::os(libc::EAGAIN))?,
        };
        // E: the kernel makes this a full barrier as it closes the ring.
        compiler_fence(SeqCst);
        if ring.state() & abi::RING_CLOSED != 0 {
            ring.abandon(seq);
            return Err(Error::os(libc::EPIPE));
        }
        Ok(seq)
    }

    /// Claims at `next`, if that is within the limit and nobody else has.
    #[inline]
    fn take(&mut self, ring: &Ring, count: u64) -> Option<u64> {
        let (seq, first) = (self.next, ring.word(self.next));
        let old = first.load(Relaxed);
        let lap_before = ring.lap(seq).wrapping_sub(1 << abi::SLOT_LAP_SHIFT);
        if seq + count > self.limit || old.wrapping_sub(lap_before) >= CLAIMED {
            return None;
        }
        let owner = u64::from(ring.layout.id) << abi::SLOT_OWNER_SHIFT;
        let new = ring.lap(seq) | CLAIMED | owner | (count - 1);
        if ring.end.config.kind == abi::KIND_DISRUPTOR_SINGLE {
            first.store(new, Release);
        } else {
            first.compare_exchange(old, new, AcqRel, Relaxed).ok()?;
        }
        self.next = seq + count;
        Some(seq)
    }

    fn search(&mut self, ring: &Ring, count: u64) -> Option<u64> {
        for _ in 0..TRIES {
            let before = self.next;
            self.pass_claims(ring)?;
            if self.next + count > self.limit {
                self.read_gate(ring);
            }
            if self.next + count > self.limit && self.next == before {
                break;
            }
            if let Some(seq) = self.take(ring, count) {
                return Some(seq);
            }
        }
        None
    }

    /// Moves `next` past what other senders have claimed. `None` if they keep ahead of it.
    fn pass_claims(&mut self, ring: &Ring) -> Option<()> {
        for _ in 0..2 * (ring.mask + 2) {
            let (word, laps) = ring.laps_ahead(self.next);
            if laps == LAP_BEHIND {
                return Some(());
            }
            let rest_of_claim = if word & CLAIMED != 0 { word & ring.mask } else { 0 };
            self.next += (u64::from(laps) << ring.shift) + 1 + rest_of_claim;
        }
        None
    }

    /// Raises `limit` to a lap beyond the slowest receiver.
    fn read_gate(&mut self, ring: &Ring) {
        let seen = acquire(control!(ring, AtomicU64, head));
        self.next = self.next.max(seen);
        if (self.next - seen) >> ring.shift > LAPS_UNSEEN {
            ring.ring_bell();
        }

        // D: this pairs with the barrier between showing a new receiver and choosing its start.
        fence(SeqCst);
        let joins = control!(ring, AtomicU64, joins);
        let joined = acquire(joins);
        let members = acquire(control!(ring, AtomicU64, members));
        let limit = ring.cursors(members).fold(self.next, u64::min) + ring.mask + 1;
        if members == 0 || acquire(joins) != joined {
            return;
        }
        // A receiver that joined late is beyond a claim of the lap before, which is still in use.
        let held =
            |&seq: &u64| matches!(ring.laps_ahead(seq), (word, LAP_BEHIND) if word & CLAIMED != 0);
        let from = self.limit.max(self.next);
        self.limit = (from..limit).find(held).unwrap_or_else(|| limit.max(from));
    }
}

/// Slots that one sender has to itself. Receivers wait at them until it publishes.
///
/// If it is dropped, or the process dies, they are abandoned and receivers skip them.
#[must_use = "a claim that is dropped is abandoned"]
pub struct Claim<'a> {
    ring: &'a Ring,
    seq: u64,
    count: u32,
}

impl Claim<'_> {
    /// Returns the sequence number of the first slot.
    pub fn seq(&self) -> u64 {
        self.seq
    }

    /// Returns the `max_size` bytes of a slot, aligned to 8. They hold an old message.
    ///
    /// # Panics
    ///
    /// If the claim has no slot `index`.
    #[inline]
    pub fn slot(&mut self, index: usize) -> &mut [u8] {
        assert!(index < self.count as usize, "the claim has no such slot");
        let start = self.ring.slot(self.seq + index as u64);
        // SAFETY: the slot is in the writable mapping. Every receiver has passed it, no other
        // sender can claim it before this claim ends, and `self` is borrowed for the result.
        unsafe { slice::from_raw_parts_mut(start, self.ring.end.max_size()) }
    }

    /// Publishes the first `len` bytes of each slot, all at once. After an error, the claim is
    /// abandoned.
    #[inline]
    pub fn publish(self, len: usize) -> Result<()> {
        self.ring.check_len(len)?;
        self.finish(|_| len);
        Ok(())
    }

    /// [`publish`](Self::publish), with a length for each slot.
    pub fn publish_each(self, lens: &[usize]) -> Result<()> {
        if lens.len() != self.count as usize {
            return Err(Error::invalid("each slot of the claim needs one length"));
        }
        lens.iter().try_for_each(|&len| self.ring.check_len(len))?;
        self.finish(|index| lens[index]);
        Ok(())
    }

    #[inline]
    fn publish_copy(mut self, data: &[u8]) -> Result<()> {
        self.slot(0)[..data.len()].copy_from_slice(data);
        self.publish(data.len())
    }

    /// Last to first: until the last store, the first word hides them all and names the owner.
    #[inline]
    fn finish(self, len: impl Fn(usize) -> usize) {
        let ring = self.ring;
        for index in (0..self.count as usize).rev() {
            let seq = self.seq + index as u64;
            ring.word(seq).store(ring.lap(seq) | len(index) as u64, Release);
        }
        mem::forget(self);
        ring.tell(control!(ring, AtomicU32, bell));
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.ring.abandon(self.seq);
    }
}

impl fmt::Debug for MappedSender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("MappedSender").field(&self.ring.fd()).finish()
    }
}

impl fmt::Debug for Claim<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Claim").field("seq", &self.seq).field("count", &self.count).finish()
    }
}
