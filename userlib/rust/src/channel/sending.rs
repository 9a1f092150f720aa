// SPDX-License-Identifier: MIT
//! How an endpoint sends, and how a task does on a rendezvous

use std::os::unix::io::{AsFd, BorrowedFd};

use super::endpoint::{is_single, Endpoint};
use super::Batch;
use crate::reactor::{unless_blocked, Edges, Interest};
use crate::sys::channel as sys;
use crate::wait::Wait;
use crate::{abi, Result};

impl Endpoint {
    #[inline]
    pub fn send(&self, data: &[u8], wait: Wait) -> Result<()> {
        sys::send(self.fd(), data, 0, wait)
    }

    pub fn send_batch(&self, batch: &mut Batch, wait: Wait) -> Result<()> {
        while !batch.is_empty() {
            batch.send_some(self.fd(), wait)?;
        }
        Ok(())
    }

    #[inline]
    fn is_rendezvous(&self) -> bool {
        self.config.capacity == abi::CAPACITY_RENDEZVOUS
    }

    #[inline]
    pub async fn send_async(&self, data: &[u8]) -> Result<()> {
        match self.is_rendezvous() {
            true => Box::pin(self.offer(data, &mut false)).await,
            false => self.source.when_ready(Interest::Write, || self.send(data, Wait::Never)).await,
        }
    }

    pub async fn send_with_async(&self, data: &[u8], fds: &[BorrowedFd<'_>]) -> Result<()> {
        if fds.is_empty() {
            return self.send_async(data).await;
        }
        let attempt = || sys::send_with(self.fd(), data, fds, Wait::Never);
        self.source.when_ready(Interest::Write, attempt).await
    }

    pub async fn send_batch_async(&self, batch: &mut Batch) -> Result<()> {
        /// The first message leaves the batch if it was taken, even if the future is dropped.
        struct First<'a>(&'a mut Batch, bool);

        impl Drop for First<'_> {
            fn drop(&mut self) {
                if self.1 {
                    self.0.pop();
                }
            }
        }

        while self.is_rendezvous() && !batch.is_empty() {
            let mut first = First(batch, false);
            let data = first.0.iter().next().unwrap_or_default();
            self.offer(data, &mut first.1).await?;
        }
        self.source.when_ready(Interest::Write, || self.send_batch(batch, Wait::Never)).await
    }

    /// Two peers that never block meet only if the sender parks its message.
    async fn offer(&self, data: &[u8], taken: &mut bool) -> Result<()> {
        self.source.cooperate().await;
        unless_blocked!(self.send(data, Wait::Never).map(|()| *taken = true));
        let turn = self.source.line.join();
        turn.reach_front().await;

        // While an offer stands, the endpoint's other sends are EBUSY.
        let own = match is_single(&self.config, abi::ROLE_SENDER) {
            true => None,
            false => Some(sys::derive(self.fd(), abi::IOC_CLONE, 0, &[])?),
        };
        let fd = own.as_ref().map_or(self.fd(), AsFd::as_fd);
        while !*taken {
            match sys::send(fd, data, abi::SEND_OFFER, Wait::Forever) {
                Err(e) if e.is(libc::EINPROGRESS) => {}
                result => return result,
            }
            let mut offer = Offer { fd: Some(fd), taken };
            let woken = async { Edges::new(fd, Interest::Write)?.next().await }.await;
            offer.end()?;
            if !*offer.taken {
                woken?;
            }
        }
        Ok(())
    }
}

struct Offer<'a> {
    fd: Option<BorrowedFd<'a>>,
    taken: &'a mut bool,
}

impl Offer<'_> {
    /// Withdraws it, unless it was taken.
    fn end(&mut self) -> Result<()> {
        if let Some(fd) = self.fd.take() {
            *self.taken = sys::end_offer(fd)?;
        }
        Ok(())
    }
}

impl Drop for Offer<'_> {
    fn drop(&mut self) {
        // An error says that nobody took it.
        let _ = self.end();
    }
}
