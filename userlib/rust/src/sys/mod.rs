// SPDX-License-Identifier: MIT
//! System calls and shared memory: all of the crate's `unsafe`, behind safe functions.
//!
//! The ABI passes pointers as integers. So each function here builds its own arguments from
//! borrows that last for the call, and the module keeps no pointer after a call has returned.

pub(crate) mod channel;
pub(crate) mod object;
pub(crate) mod poll;
#[cfg(all(feature = "disruptor", target_pointer_width = "64"))]
pub(crate) mod ring;

use std::mem::{self, MaybeUninit};
use std::os::unix::io::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::time::Duration;

use crate::{abi, Error, Result};

#[inline]
fn checked(ret: libc::c_int) -> Result<u32> {
    u32::try_from(ret).map_err(|_| Error::from_io(std::io::Error::last_os_error()))
}

/// Repeats a call that a signal has interrupted. Deadlines are absolute, so they do not move.
#[inline]
fn restarting(mut call: impl FnMut() -> Result<u32>) -> Result<u32> {
    loop {
        match call() {
            Err(e) if e.is(libc::EINTR) => {}
            result => return result,
        }
    }
}

/// # Safety
///
/// `T` is the structure of `request`, and each pointer in it is valid for what `request` does.
#[inline]
unsafe fn ioctl_once<T>(fd: BorrowedFd<'_>, request: u32, args: &mut T) -> Result<u32> {
    debug_assert_eq!(request as usize >> 16 & 0x3fff, mem::size_of::<T>());
    // SAFETY: the caller vouches for `args`.
    checked(unsafe { libc::ioctl(fd.as_raw_fd(), request as _, args as *mut T) })
}

/// # Safety
///
/// As for [`ioctl_once`]
#[inline]
unsafe fn ioctl<T>(fd: BorrowedFd<'_>, request: u32, args: &mut T) -> Result<u32> {
    // SAFETY: the caller vouches for `args`, and an interrupted call can be repeated as it is.
    unsafe { restarting(|| ioctl_once(fd, request, args)) }
}

/// Makes one of the module's calls that take a number, or nothing.
#[inline]
pub(crate) fn command(fd: BorrowedFd<'_>, request: u32, value: u32) -> Result<u32> {
    assert_eq!(request >> 8, abi::IOC_MAGIC);
    let value = libc::c_ulong::from(value);
    // SAFETY: the request has neither a direction nor a size, so `value` is taken for no address.
    unsafe { restarting(|| checked(libc::ioctl(fd.as_raw_fd(), request as _, value))) }
}

/// # Safety
///
/// A system call has just made `fd`, and nothing else owns it.
unsafe fn own(fd: u32) -> OwnedFd {
    // SAFETY: as the caller says
    unsafe { OwnedFd::from_raw_fd(fd as i32) }
}

#[inline]
fn address<T: ?Sized>(input: &T) -> u64 {
    (input as *const T).cast::<u8>() as usize as u64
}

#[inline]
fn address_mut<T: ?Sized>(output: &mut T) -> u64 {
    (output as *mut T).cast::<u8>() as usize as u64
}

/// The ABI wants no address beside a length of 0.
fn address_or_null(bytes: &[u8]) -> u64 {
    bytes.first().map_or(0, |_| address(bytes))
}

/// A size that does not fit stays too large, for the module to refuse, and is never rounded up.
#[inline]
pub(crate) fn narrow(size: usize) -> u32 {
    size.min(i32::MAX as usize) as u32
}

pub(crate) fn info(fd: BorrowedFd<'_>) -> Result<abi::Info> {
    let mut info = abi::Info::ZERO;
    // SAFETY: the structure has no pointer.
    unsafe { ioctl(fd, abi::IOC_INFO, &mut info) }.map(|_| info)
}

pub(crate) fn unlink(device: BorrowedFd<'_>, mut args: abi::UnlinkArgs) -> Result<()> {
    // SAFETY: the structure has no pointer.
    unsafe { ioctl(device, abi::IOC_UNLINK, &mut args) }.map(drop)
}

pub(crate) fn euid() -> u32 {
    // SAFETY: it takes nothing and cannot fail.
    unsafe { libc::geteuid() }
}

/// `Instant` reads the same clock, but does not give its value away.
pub(crate) fn monotonic() -> Duration {
    let mut now = MaybeUninit::zeroed();
    // SAFETY: the call writes one timespec, of which zeroes are a valid one too.
    let now = unsafe {
        libc::clock_gettime(libc::CLOCK_MONOTONIC, now.as_mut_ptr());
        now.assume_init()
    };
    Duration::new(now.tv_sec as u64, now.tv_nsec as u32)
}
