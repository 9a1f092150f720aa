// SPDX-License-Identifier: MIT

use std::iter;
use std::os::unix::io::OwnedFd;
use std::sync::Arc;

use super::policy::*;
use super::{endpoint, Batch, Endpoint, Job, Message};
use crate::reactor::Interest::Read;
use crate::sys::{channel as sys, command};
use crate::wait::Wait;
use crate::{abi, Error, Result};

end! {
    /// The receiving end of any channel. `C` is its [`Cardinality`], and `P` its [`RecvPolicy`].
    ///
    /// When nothing is left and no sender can come, a receive fails with
    /// [`EndOfChannel`](crate::ErrorKind::EndOfChannel). While a channel has a name, one can.
    Receiver, RecvPolicy, abi::ROLE_RECEIVER, libc::O_RDONLY
}

/// The clone of a queue's receiver shares its endpoint and descriptor. That of a multicast's
/// receiver is a new endpoint at the same position.
///
/// # Panics
///
/// On a multicast, if [`try_clone`](Receiver::try_clone) fails, say for want of descriptors.
impl<P: RecvPolicy> Clone for Receiver<Many, P> {
    fn clone(&self) -> Self {
        match P::MULTICAST {
            true => self.try_clone().expect("cannot clone the receiver"),
            false => Self::wrap(self.end.clone()),
        }
    }
}

impl<C: Cardinality, P: RecvPolicy> Receiver<C, P> {
    /// Returns a copy of the next message if there is one, and leaves it in the channel.
    pub fn peek(&self) -> Result<Option<Vec<u8>>> {
        self.end.peek()
    }

    /// Copies messages out without taking them; see [`Handle::browse`](super::Handle::browse).
    pub fn browse(&self, from: u64, limit: usize) -> Result<Vec<Message>> {
        endpoint::browse(self.end.fd(), from, limit)
    }
}

impl<P: RecvPolicy + Multicast> Receiver<Many, P> {
    /// Returns another receiver, of all that is sent from now on.
    pub fn subscribe(&self) -> Result<Self> {
        Self::from_fd(sys::derive(self.end.fd(), abi::IOC_SUBSCRIBE, 0, &[])?)
    }
}

macro_rules! leaving {
    ($($policy:ty),*) => {$(
        impl<C: Cardinality> Receiver<C, $policy> {
            /// Says that this endpoint is about to close, and returns how many messages that
            /// would lose. If it is the last and the channel has no name, sending is shut down,
            /// so receiving until the end loses none. It speaks for all that share the endpoint.
            pub fn leave(&self) -> Result<usize> {
                command(self.end.fd(), abi::IOC_LEAVE, 0).map(|count| count as usize)
            }
        }
    )*};
}

leaving!(Queue, Acked, Oneshot);

impl<C: Cardinality> Receiver<C, Acked> {
    /// Says whether a job returns to the queue when the process that took it ends, which is the
    /// default, or only when the last descriptor of the endpoint is closed.
    pub fn set_per_process(&self, on: bool) -> Result<()> {
        self.end.set(abi::SET_PER_PROCESS, on)
    }
}

/// `None` at the end of the channel
pub(crate) fn until_end<T, E: From<Error>>(result: Result<T>) -> Option<Result<T, E>> {
    match result {
        Err(e) if e == Error::END => None,
        result => Some(result.map_err(E::from)),
    }
}

/// The methods whose `self` depends on the cardinality
macro_rules! receiving {
    ($side:ty, $this:ty) => {
        impl<P: Plain> Receiver<$side, P> {
            forms! {
                /// Receives a message. Any attachments are closed.
                fn recv / try_recv / recv_blocking / recv_timeout
                    (self: $this) -> Result<Vec<u8>, P::Error> {
                    thread(wait) => Ok(self.end.recv(wait)?),
                    task => {
                        let end = &*self.end;
                        Ok(end.source.when_ready(Read, || end.recv(Wait::Never)).await?)
                    },
                }

                /// Receives a message into a buffer, and returns its length. One that does not
                /// fit stays in the channel, with [`BadSize`](crate::ErrorKind::BadSize).
                fn recv_into / try_recv_into / recv_into_blocking / recv_into_timeout
                    (self: $this, buffer: &mut [u8]) -> Result<usize, P::Error> {
                    thread(wait) => Ok(self.end.recv_into(buffer, wait)?),
                    task => {
                        let end = &*self.end;
                        let attempt = || end.recv_into(buffer, Wait::Never);
                        Ok(end.source.when_ready(Read, attempt).await?)
                    },
                }

                /// Receives a message with its number, credentials, time and attachments.
                fn recv_message / try_recv_message / recv_message_blocking / recv_message_timeout
                    (self: $this) -> Result<Message, P::Error> {
                    thread(wait) => Ok(self.end.recv_message(wait)?),
                    task => {
                        let end = &*self.end;
                        Ok(end.source.when_ready(Read, || end.recv_message(Wait::Never)).await?)
                    },
                }

                /// Appends 1 to `limit` messages to a batch in one system call, and returns how
                /// many. It waits only for the first. Any attachments are closed.
                fn recv_batch / try_recv_batch / recv_batch_blocking / recv_batch_timeout
                    (self: $this, batch: &mut Batch, limit: usize) -> Result<usize, P::Error> {
                    thread(wait) => Ok(batch.recv_some(&self.end, limit, wait)?),
                    task => {
                        let end = &*self.end;
                        let attempt = || batch.recv_some(end, limit, Wait::Never);
                        Ok(end.source.when_ready(Read, attempt).await?)
                    },
                }
            }

            /// Returns an iterator that blocks for each message, until the end of the channel.
            pub fn iter(self: $this) -> impl Iterator<Item = Result<Vec<u8>, P::Error>> + '_ {
                iter::from_fn(move || until_end(self.end.recv(Wait::Forever)))
            }
        }

        impl Receiver<$side, Acked> {
            forms! {
                /// Takes a job, which returns to the queue unless it is acknowledged.
                ///
                /// A job in flight may yet return, so the end of the channel comes only after the
                /// last one is settled. That includes the caller's own.
                fn recv / try_recv / recv_blocking / recv_timeout (self: $this) -> Result<Job> {
                    thread(wait) => Job::take(&self.end, wait),
                    task => {
                        let end = &self.end;
                        end.source.when_ready(Read, || Job::take(end, Wait::Never)).await
                    },
                }

                /// Takes 1 to `limit` jobs in one system call. It waits only for the first.
                fn recv_batch / try_recv_batch / recv_batch_blocking / recv_batch_timeout
                    (self: $this, limit: usize) -> Result<Vec<Job>> {
                    thread(wait) => Job::take_some(&self.end, limit, wait),
                    task => {
                        let end = &self.end;
                        let attempt = || Job::take_some(end, limit, Wait::Never);
                        end.source.when_ready(Read, attempt).await
                    },
                }
            }

            /// Returns an iterator that blocks for each job, until the end of the channel.
            pub fn iter(self: $this) -> impl Iterator<Item = Result<Job>> + '_ {
                iter::from_fn(move || until_end(Job::take(&self.end, Wait::Forever)))
            }
        }
    };
}

receiving!(One, &mut Self);
receiving!(Many, &Self);
