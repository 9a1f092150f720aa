// SPDX-License-Identifier: MIT

use std::mem::size_of;
use std::ops::Range;
use std::os::unix::io::BorrowedFd;
use std::{fmt, iter};

use super::endpoint::{check_limit, Endpoint};
use crate::sys::{channel as sys, narrow};
use crate::wait::Wait;
use crate::{abi, Result};

const HEADER: usize = size_of::<abi::Frame>();
/// The most that a receive makes room for, unless one message can be longer
const ROOM: usize = 256 << 10;

/// A queue of messages in one buffer, which one system call can send or fill.
///
/// A send takes messages from its front, and a receive appends them. So a batch can be passed on
/// as it came, and used again without allocating.
#[derive(Clone, Default)]
pub struct Batch {
    /// The ABI's frames lie at `used`. The rest is room.
    buffer: Vec<u8>,
    used: Range<usize>,
    len: usize,
}

fn frame_size(len: usize) -> usize {
    let mask = abi::FRAME_ALIGN as usize - 1;
    HEADER + ((len + mask) & !mask)
}

/// The frames in `bytes`, each with its message
fn frames(mut bytes: &[u8]) -> impl Iterator<Item = (abi::Frame, &[u8])> {
    iter::from_fn(move || {
        let header = bytes.get(..HEADER)?;
        let frame = abi::Frame {
            seq: u64::from_ne_bytes(header[..8].try_into().ok()?),
            len: u32::from_ne_bytes(header[8..12].try_into().ok()?),
            lag: u32::from_ne_bytes(header[12..].try_into().ok()?),
        };
        let (whole, rest) = bytes.split_at(frame_size(frame.len as usize));
        bytes = rest;
        Some((frame, &whole[HEADER..][..frame.len as usize]))
    })
}

impl Batch {
    /// Returns an empty batch.
    pub fn new() -> Self {
        Self::default()
    }

    /// Returns how many messages it has.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Returns whether it has none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Removes all messages, and keeps the memory.
    pub fn clear(&mut self) {
        (self.used, self.len) = (0..0, 0);
    }

    /// Appends a copy of a message.
    ///
    /// # Panics
    ///
    /// If it has 2 GiB or more, which no channel takes.
    pub fn push(&mut self, data: &[u8]) {
        self.push_numbered(0, data);
    }

    fn push_numbered(&mut self, seq: u64, data: &[u8]) {
        let (len, size) = (narrow(data.len()), frame_size(data.len()));
        assert_eq!(len as usize, data.len(), "the message is too long for a batch");
        let (header, body) = self.room(size).split_at_mut(HEADER);
        header.fill(0);
        header[..8].copy_from_slice(&seq.to_ne_bytes());
        header[8..12].copy_from_slice(&len.to_ne_bytes());
        body[..data.len()].copy_from_slice(data);
        self.used.end += size;
        self.len += 1;
    }

    /// Removes the first message, and returns it.
    pub fn pop(&mut self) -> Option<&[u8]> {
        let (_, data) = frames(&self.buffer[self.used.clone()]).next()?;
        self.used.start += frame_size(data.len());
        self.len -= 1;
        Some(data)
    }

    /// Returns its messages, first to last.
    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.numbered().map(|(_, data)| data)
    }

    /// Returns its messages with their sequence numbers. One that was pushed has 0.
    pub fn numbered(&self) -> impl Iterator<Item = (u64, &[u8])> {
        frames(&self.buffer[self.used.clone()]).map(|(frame, data)| (frame.seq, data))
    }

    /// The `size` bytes after the last frame
    fn room(&mut self, size: usize) -> &mut [u8] {
        if self.used.start >= self.used.len() {
            self.buffer.copy_within(self.used.clone(), 0);
            self.used = 0..self.used.len();
        }
        if self.buffer.len() < self.used.end + size {
            self.buffer.resize(self.used.end + size, 0);
        }
        &mut self.buffer[self.used.end..][..size]
    }

    pub(crate) fn send_some(&mut self, fd: BorrowedFd<'_>, wait: Wait) -> Result<()> {
        let all = &self.buffer[self.used.clone()];
        let sent = sys::send_packed(fd, all, wait)?;
        self.len = if sent == all.len() { 0 } else { self.len - frames(&all[..sent]).count() };
        self.used.start += sent;
        Ok(())
    }

    pub(crate) fn recv_some(&mut self, end: &Endpoint, limit: usize, wait: Wait) -> Result<usize> {
        if end.config.kind == abi::KIND_BROADCAST_OVERFLOW {
            // The packed call cannot stop at lag.
            let messages = end.recv_messages(limit, wait)?;
            messages.iter().for_each(|message| self.push_numbered(message.seq(), message));
            return Ok(messages.len());
        }
        check_limit(limit)?;
        let largest = frame_size(end.max_size());
        let room = self.room(largest.saturating_mul(limit).min(ROOM).max(largest));
        let size = sys::recv_packed(end.fd(), room, limit, wait)?;
        let count = frames(&room[..size]).count();
        self.used.end += size;
        self.len += count;
        Ok(count)
    }
}

impl<T: AsRef<[u8]>> Extend<T> for Batch {
    fn extend<I: IntoIterator<Item = T>>(&mut self, messages: I) {
        messages.into_iter().for_each(|data| self.push(data.as_ref()));
    }
}

impl<T: AsRef<[u8]>> FromIterator<T> for Batch {
    fn from_iter<I: IntoIterator<Item = T>>(messages: I) -> Self {
        let mut batch = Self::new();
        batch.extend(messages);
        batch
    }
}

impl fmt::Debug for Batch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
