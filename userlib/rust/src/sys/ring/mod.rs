// SPDX-License-Identifier: MIT
//! A disruptor's ring, mapped. `docs/ring.md` has the protocol, and names the barriers A to F.
//!
//! Every size comes from the kernel and every index is masked, so nothing that a peer writes
//! leads outside the mapping. That nobody writes a slot while it is borrowed rests on the
//! protocol, which the caller of `map` vouches for on behalf of the other processes.

mod receiver;
mod sender;

use std::os::unix::io::{AsFd, AsRawFd, BorrowedFd};
use std::ptr::{self, addr_of};
use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use std::sync::atomic::{compiler_fence, fence, AtomicU32, AtomicU64};
use std::sync::Arc;
use std::{hint, io, iter, thread};

use super::{command, ioctl, own};
use crate::channel::Endpoint;
use crate::reactor::{unless_blocked, Interest};
use crate::wait::Wait;
use crate::{abi, Error, Result};
pub use receiver::{MappedReceiver, Slots};
pub use sender::{Claim, MappedSender};

/// How the blocking calls of a mapped end wait. Its futures always wait in `epoll`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Strategy {
    /// Sleep in the kernel. It suits most programs.
    Block,
    /// Poll. It has the lowest latency, and needs a CPU of its own.
    Spin,
    /// Poll, and let other threads run in between.
    Yield,
    /// Spin for a moment, yield for a while, and then sleep.
    Phased,
}

struct Region {
    start: *mut u8,
    size: usize,
}

// SAFETY: a mapping belongs to the process. It is reached only by atomics, and by slices whose
// borrows go through the end that owns it.
unsafe impl Send for Region {}
// SAFETY: likewise
unsafe impl Sync for Region {}

impl Region {
    fn map(fd: BorrowedFd<'_>, offset: u64, size: u64, protection: i32) -> Result<Self> {
        let size = usize::try_from(size).map_err(|_| Error::os(libc::ENOMEM))?;
        let (fd, offset) = (fd.as_raw_fd(), offset as libc::off_t);
        // SAFETY: the kernel picks the address, so nothing is replaced.
        match unsafe { libc::mmap(ptr::null_mut(), size, protection, libc::MAP_SHARED, fd, offset) }
        {
            libc::MAP_FAILED => Err(Error::from_io(io::Error::last_os_error())),
            start => Ok(Self { start: start.cast(), size }),
        }
    }

    #[inline]
    fn at(&self, offset: u64) -> *mut u8 {
        debug_assert!(offset < self.size as u64);
        self.start.wrapping_add(offset as usize)
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        // SAFETY: every reference into the region borrows from its owner, so none is left.
        unsafe { libc::munmap(self.start.cast(), self.size) };
    }
}

/// What both ends have
struct Ring {
    /// The part that this end writes. Unmapping it abandons a sender's claims.
    own: Region,
    /// All of the ring, to read
    view: Region,
    layout: abi::RingMapArgs,
    /// The capacity, less one
    mask: u64,
    /// The capacity's logarithm
    shift: u32,
    sends: bool,
    strategy: Strategy,
    end: Arc<Endpoint>,
}

/// A field of the control block, which the kernel changes at any time, as an atomic
macro_rules! control {
    ($ring:expr, $atomic:ty, $($field:tt)+) => {{
        let control = $ring.view.start.cast::<abi::RingControl>();
        // SAFETY: the view starts with the control block, whose fields are aligned, and outlives
        // the reference. The page is read-only, and this is only loaded from.
        unsafe { &*addr_of!((*control).$($field)+).cast::<$atomic>() }
    }};
}
use control;

/// An acquiring load from a page that may be read-only, where Rust allows only relaxed ones
#[inline]
fn acquire(word: &AtomicU64) -> u64 {
    let value = word.load(Relaxed);
    fence(Acquire);
    value
}

impl Ring {
    fn map(end: Arc<Endpoint>, sends: bool, strategy: Strategy) -> Result<Self> {
        let mut layout = abi::RingMapArgs { version: abi::RING_VERSION, ..abi::RingMapArgs::ZERO };
        // SAFETY: the structure has no pointer, and the call returns a new descriptor.
        let memory = unsafe { own(ioctl(end.fd(), abi::IOC_RING_MAP, &mut layout)?) };
        let view = Region::map(memory.as_fd(), 0, layout.size, libc::PROT_READ)?;
        let writable = libc::PROT_READ | libc::PROT_WRITE;
        let own = Region::map(memory.as_fd(), layout.own, layout.own_size, writable)?;
        let (mask, shift) =
            (u64::from(end.config.capacity - 1), end.config.capacity.trailing_zeros());
        Ok(Self { own, view, layout, mask, shift, sends, strategy, end })
    }

    #[inline]
    fn fd(&self) -> BorrowedFd<'_> {
        self.end.fd()
    }

    /// The address of an offset among the words and messages; a sender can write there.
    #[inline]
    fn slots_at(&self, offset: u64) -> *mut u8 {
        match self.sends {
            true => self.own.at(offset - self.layout.own),
            false => self.view.at(offset),
        }
    }

    #[inline]
    fn word(&self, seq: u64) -> &AtomicU64 {
        // SAFETY: there is an aligned word for each slot, and all peers treat it as an atomic.
        unsafe { &*self.slots_at(self.layout.words + (seq & self.mask) * 8).cast() }
    }

    /// The `max_size` bytes of a slot
    #[inline]
    fn slot(&self, seq: u64) -> *mut u8 {
        self.slots_at(self.layout.data + (seq & self.mask) * u64::from(self.layout.slot_stride))
    }

    /// The upper half that the slot's word has once it speaks of `seq`
    #[inline]
    fn lap(&self, seq: u64) -> u64 {
        (seq >> self.shift).wrapping_add(1) << abi::SLOT_LAP_SHIFT
    }

    #[inline]
    fn state(&self) -> u32 {
        control!(self, AtomicU32, state).load(Relaxed)
    }

    /// The cursors of the receivers whose bits are set. B: these pair with their releases.
    fn cursors(&self, mut places: u64) -> impl Iterator<Item = u64> + '_ {
        iter::from_fn(move || {
            let place = (places != 0).then(|| u64::from(places.trailing_zeros()))?;
            places &= places - 1;
            let at =
                self.view.at(self.layout.cursors + place * u64::from(self.layout.cursor_stride));
            // SAFETY: each of the 64 places has a page, which starts with its cursor.
            Some(acquire(unsafe { &*at.cast::<AtomicU64>() }))
        })
    }

    /// Follows every store that a sleeper may be waiting for.
    #[inline]
    fn tell(&self, bell: &AtomicU32) {
        // C: while the bell is quiet, the kernel supplies the full barrier when it first sets it.
        compiler_fence(SeqCst);
        if bell.load(Relaxed) != abi::BELL_QUIET {
            fence(SeqCst);
            if bell.load(Relaxed) == abi::BELL_RING {
                self.ring_bell();
            }
        }
    }

    fn ring_bell(&self) {
        // It cannot fail on an endpoint that is mapped.
        let _ = command(self.fd(), abi::IOC_RING_BELL, 0);
    }

    /// Waits for `count` slots as the kernel sees them. After `EAGAIN`, the endpoint is armed.
    fn ask_kernel(&self, count: u32, wait: Wait) -> Result<()> {
        let (flags, deadline_ns) = (wait.flags(abi::RING_WAIT_NONBLOCK), wait.deadline_ns());
        let mut args = abi::RingWaitArgs { count, flags, deadline_ns };
        // SAFETY: the structure has no pointer.
        match unsafe { ioctl(self.fd(), abi::IOC_RING_WAIT, &mut args) }? {
            0 => Err(Error::END),
            _ => Ok(()),
        }
    }

    /// Repeats `attempt` in a thread, for as long as it gives `EAGAIN`.
    #[inline]
    fn persist<T>(
        &self,
        count: u32,
        wait: Wait,
        mut attempt: impl FnMut() -> Result<T>,
    ) -> Result<T> {
        let mut round = 0;
        loop {
            unless_blocked!(attempt());
            self.idle(count, wait, round)?;
            round = round.saturating_add(1);
        }
    }

    fn idle(&self, count: u32, wait: Wait, round: u32) -> Result<()> {
        const SPINS: u32 = 64;
        const YIELDS: u32 = 16;
        /// Each look takes a cache line from the peer that is trying to write it.
        const PAUSES: u32 = 16;

        match wait {
            Wait::Never => return Err(Error::os(libc::EAGAIN)),
            Wait::Until(time) if time.has_passed() => return Err(Error::os(libc::ETIMEDOUT)),
            _ => {}
        }
        let strategy = match self.strategy {
            Strategy::Phased if round < SPINS => Strategy::Spin,
            Strategy::Phased if round < SPINS + YIELDS => Strategy::Yield,
            strategy => strategy,
        };
        match strategy {
            Strategy::Spin => (0..PAUSES).for_each(|_| hint::spin_loop()),
            Strategy::Yield => thread::yield_now(),
            Strategy::Block | Strategy::Phased => self.ask_kernel(count, wait)?,
        }
        Ok(())
    }

    /// Repeats `attempt` in a task, for as long as it gives `EAGAIN`.
    async fn persist_async<T>(
        &self,
        count: u32,
        mut attempt: impl FnMut() -> Result<T>,
    ) -> Result<T> {
        let interest = if self.sends { Interest::Write } else { Interest::Read };
        loop {
            // `None`: the kernel says that it is worth trying again.
            let armed = || match attempt() {
                Err(e) if e.is(libc::EAGAIN) => self.ask_kernel(count, Wait::Never).map(|()| None),
                result => result.map(Some),
            };
            if let Some(result) = self.end.source.when_ready(interest, armed).await? {
                return Ok(result);
            }
        }
    }
}
