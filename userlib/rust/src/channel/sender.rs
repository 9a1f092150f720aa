// SPDX-License-Identifier: MIT

use std::os::unix::io::{BorrowedFd, OwnedFd};
use std::sync::Arc;

use super::policy::*;
use super::{Batch, Endpoint, Receiver};
use crate::sys::{channel as sys, command};
use crate::wait::Wait;
use crate::{abi, Deadline, Result};

end! {
    /// The sending end of any channel. `C` is its [`Cardinality`], and `P` its [`SendPolicy`].
    ///
    /// Where a send can wait it has [four forms](crate#waiting). Elsewhere it is a plain function.
    Sender, SendPolicy, abi::ROLE_SENDER, libc::O_WRONLY
}

/// The clone shares the endpoint and its descriptor, so it is cheap and cannot fail.
impl<P: SendPolicy> Clone for Sender<Many, P> {
    fn clone(&self) -> Self {
        Self::wrap(self.end.clone())
    }
}

/// Which message a forced send evicts from a full queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evict {
    /// The one that would be received next.
    Oldest,
    /// The one that was sent last.
    Newest,
}

/// What a forced send has evicted.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Evicted {
    /// The first message.
    pub data: Vec<u8>,
    /// How many went. It is above 1 only if `max_bytes` still had no room.
    pub count: usize,
}

impl<C: Cardinality, P: SendPolicy> Sender<C, P> {
    /// Ends all sending, for good. Receivers get what is left, and then the end of the channel.
    ///
    /// It needs the control right, which a sender from [`open`](Self::open) lacks.
    pub fn shutdown(&self) -> Result<()> {
        command(self.end.fd(), abi::IOC_SHUTDOWN, 0).map(drop)
    }

    /// Changes the limits of a queue or a broadcast; see [`Handle::resize`](super::Handle::resize).
    pub fn resize(
        &self,
        capacity: Option<std::num::NonZeroUsize>,
        max_bytes: Option<u64>,
    ) -> Result<()> {
        super::handle::resize(self.end.fd(), capacity, max_bytes)
    }
}

impl<P: SendPolicy> Sender<Many, P> {
    /// Makes another endpoint without the control right, for a process that is only to send.
    pub fn without_control(&self) -> Result<Self> {
        Self::made(sys::derive(self.end.fd(), abi::IOC_CLONE, abi::OPEN_NO_CONTROL, &[])?)
    }
}

impl<C: Cardinality, P: SendPolicy + RecvPolicy + Multicast> Sender<C, P> {
    /// Returns a receiver of all that is sent from now on. It needs the control right.
    pub fn subscribe(&self) -> Result<Receiver<Many, P>> {
        Receiver::from_fd(sys::derive(self.end.fd(), abi::IOC_SUBSCRIBE, 0, &[])?)
    }
}

/// The methods whose `self` depends on the cardinality
macro_rules! sending {
    ($side:ty, $this:ty) => {
        impl<P: Waits> Sender<$side, P> {
            forms! {
                /// Sends a message, and waits for room, or on a rendezvous for a receiver.
                ///
                /// If the future is dropped, nothing is sent, unless a rendezvous' receiver has
                /// already taken the message.
                fn send / try_send / send_blocking / send_timeout
                    (self: $this, data: &[u8]) -> Result<()> {
                    thread(wait) => self.end.send(data, wait),
                    task => self.end.send_async(data).await,
                }

                /// Sends all of a batch, with as few system calls as there is room for.
                ///
                /// Each message leaves the batch as it is sent. So after an error, or when the
                /// future is dropped, the batch has exactly the rest.
                fn send_batch / try_send_batch / send_batch_blocking / send_batch_timeout
                    (self: $this, batch: &mut Batch) -> Result<()> {
                    thread(wait) => self.end.send_batch(batch, wait),
                    task => self.end.send_batch_async(batch).await,
                }
            }
        }

        impl Sender<$side, Bounded> {
            forms! {
                /// Sends a message with up to 4 attachments, which are senders or memfds.
                fn send_with / try_send_with / send_with_blocking / send_with_timeout
                    (self: $this, data: &[u8], fds: &[BorrowedFd<'_>]) -> Result<()> {
                    thread(wait) => sys::send_with(self.end.fd(), data, fds, wait),
                    task => self.end.send_with_async(data, fds).await,
                }
            }
        }

        impl<P: Queued> Sender<$side, P> {
            /// Sends without waiting, and returns what it has evicted from a full queue.
            /// It needs the control right.
            pub fn force_send(self: $this, data: &[u8], evict: Evict) -> Result<Option<Evicted>> {
                let how = match evict {
                    Evict::Oldest => abi::SEND_DROP_OLDEST,
                    Evict::Newest => abi::SEND_DROP_NEWEST,
                };
                let (count, data) = sys::force(self.end.fd(), data, how, self.max_size())?;
                Ok((count > 0).then_some(Evicted { data, count: count as usize }))
            }

            /// On a queue with `ack`, sends a request and returns what a worker gives to
            /// [`Job::answer`](super::Job::answer). If the worker dies, the next one gets it.
            ///
            /// The kernel cannot poll for an answer, so a task uses `call` instead.
            pub fn ask_blocking(self: $this, request: &[u8]) -> Result<Vec<u8>> {
                sys::ask(self.end.fd(), request, self.max_size(), Wait::Forever)
            }

            /// [`ask_blocking`](Self::ask_blocking) with a deadline, after which the request may
            /// still be served.
            pub fn ask_timeout(
                self: $this,
                request: &[u8],
                deadline: impl Into<Deadline>,
            ) -> Result<Vec<u8>> {
                sys::ask(self.end.fd(), request, self.max_size(), Wait::Until(deadline.into()))
            }

            /// On a queue with `attachments`, sends a request with a new oneshot, and returns
            /// what the server gives to [`Message::reply`](super::Message::reply).
            ///
            /// A request that has been sent stays so if the future is dropped.
            #[cfg(feature = "oneshot")]
            pub async fn call(self: $this, request: &[u8]) -> Result<Vec<u8>> {
                self.end.call_async(request).await
            }

            /// [`call`](Self::call), but blocks the thread.
            #[cfg(feature = "oneshot")]
            pub fn call_blocking(self: $this, request: &[u8]) -> Result<Vec<u8>> {
                self.end.call(request, Wait::Forever)
            }

            /// [`call`](Self::call), but blocks the thread until a deadline, after which the
            /// request may still be served.
            #[cfg(feature = "oneshot")]
            pub fn call_timeout(
                self: $this,
                request: &[u8],
                deadline: impl Into<Deadline>,
            ) -> Result<Vec<u8>> {
                self.end.call(request, Wait::Until(deadline.into()))
            }
        }

        sending!(never waits: $side, $this, Unbounded, attaches);
        sending!(never waits: $side, $this, DropOldest, attaches);
        #[cfg(feature = "broadcast")]
        sending!(never waits: $side, $this, Overflow);
        #[cfg(feature = "broadcast")]
        sending!(never waits: $side, $this, UnboundedBroadcast);
        #[cfg(feature = "watch")]
        sending!(never waits: $side, $this, Watch);
    };
    (never waits: $side:ty, $this:ty, $policy:ty, attaches) => {
        sending!(never waits: $side, $this, $policy);

        impl Sender<$side, $policy> {
            /// Sends a message with up to 4 attachments, which are senders or memfds.
            pub fn send_with(self: $this, data: &[u8], fds: &[BorrowedFd<'_>]) -> Result<()> {
                sys::send_with(self.end.fd(), data, fds, Wait::Never)
            }
        }
    };
    (never waits: $side:ty, $this:ty, $policy:ty) => {
        impl Sender<$side, $policy> {
            /// Sends a message. It never waits.
            #[inline]
            pub fn send(self: $this, data: &[u8]) -> Result<()> {
                self.end.send(data, Wait::Never)
            }

            /// Sends all of a batch. After an error, the batch has the messages that were not sent.
            pub fn send_batch(self: $this, batch: &mut Batch) -> Result<()> {
                self.end.send_batch(batch, Wait::Never)
            }
        }
    };
}

sending!(One, &mut Self);
sending!(Many, &Self);
