// SPDX-License-Identifier: MIT
//! `Stream` and `Sink`

use std::fmt;
use std::future::Future;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures_core::{ready, FusedStream, Stream};
use futures_sink::Sink;

use super::policy::{Acked, Cardinality, Plain, SendPolicy};
use super::receiver::until_end;
use super::{Endpoint, Job, Receiver, Sender};
use crate::reactor::Interest;
use crate::wait::Wait;
use crate::{Error, Result};

type Pending<T> = Option<Pin<Box<dyn Future<Output = Result<T>> + Send>>>;

/// A stream or sink keeps its wait when `next()` or `send()` is dropped, and may never be polled
/// again. With a descriptor of its own, it stands in no other task's way.
fn apart(end: &Endpoint) -> Result<Arc<Endpoint>> {
    Ok(Arc::new(Endpoint::new(end.source.duplicate()?, end.config)))
}

/// A receiver as a `Stream` of `Result<T, E>`, which ends with the channel.
#[must_use = "a stream does nothing unless it is polled"]
pub struct RecvStream<T, E = Error> {
    end: Option<Arc<Endpoint>>,
    take: fn(&Arc<Endpoint>, Wait) -> Result<T>,
    pending: Pending<T>,
    error: std::marker::PhantomData<fn() -> E>,
}

impl<T, E> RecvStream<T, E> {
    fn new(end: &Endpoint, take: fn(&Arc<Endpoint>, Wait) -> Result<T>) -> Result<Self> {
        Ok(Self { end: Some(apart(end)?), take, pending: None, error: Default::default() })
    }
}

impl<C: Cardinality, P: Plain> Receiver<C, P> {
    /// Turns it into a `Stream` of messages. Feature `futures`.
    pub fn into_stream(self) -> Result<RecvStream<Vec<u8>, P::Error>> {
        RecvStream::new(&self.end, |end, wait| end.recv(wait))
    }
}

impl<C: Cardinality> Receiver<C, Acked> {
    /// Turns it into a `Stream` of jobs. Feature `futures`.
    pub fn into_stream(self) -> Result<RecvStream<Job>> {
        RecvStream::new(&self.end, Job::take)
    }
}

impl<T: Send + 'static, E: From<Error>> Stream for RecvStream<T, E> {
    type Item = Result<T, E>;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let this = self.get_mut();
        let (end, take) = match &this.end {
            Some(end) => (end.clone(), this.take),
            None => return Poll::Ready(None),
        };
        // A new wait each time, since the last may be in a runtime that the stream has left.
        let next = this.pending.insert(Box::pin(async move {
            end.source.when_ready(Interest::Read, || take(&end, Wait::Never)).await
        }));
        let item = until_end(ready!(next.as_mut().poll(cx)));
        this.pending = None;
        if item.is_none() {
            this.end = None;
        }
        Poll::Ready(item)
    }
}

impl<T: Send + 'static, E: From<Error>> FusedStream for RecvStream<T, E> {
    fn is_terminated(&self) -> bool {
        self.end.is_none()
    }
}

/// A sender as a `Sink` of messages.
///
/// It keeps at most one message that had no room yet, also if `send()` is dropped, so flush it
/// before it is dropped or leaves its runtime. Closing it flushes, and then drops the sender.
#[must_use = "a sink does nothing unless it is polled"]
pub struct SendSink {
    end: Option<Arc<Endpoint>>,
    pending: Pending<()>,
}

impl<C: Cardinality, P: SendPolicy> Sender<C, P> {
    /// Turns it into a `Sink`. Feature `futures`.
    pub fn into_sink(self) -> Result<SendSink> {
        Ok(SendSink { end: Some(apart(&self.end)?), pending: None })
    }
}

impl Sink<Vec<u8>> for SendSink {
    type Error = Error;

    fn poll_ready(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<()>> {
        self.poll_flush(cx)
    }

    fn start_send(mut self: Pin<&mut Self>, data: Vec<u8>) -> Result<()> {
        assert!(self.pending.is_none(), "start_send without poll_ready");
        let end = self.end.clone().ok_or_else(|| Error::os(libc::EPIPE))?;
        crate::reactor::unless_blocked!(end.send(&data, Wait::Never));
        self.pending = Some(Box::pin(async move { end.send_async(&data).await }));
        Ok(())
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<()>> {
        let result = match &mut self.pending {
            Some(send) => ready!(send.as_mut().poll(cx)),
            None => Ok(()),
        };
        self.pending = None;
        Poll::Ready(result)
    }

    fn poll_close(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<()>> {
        let result = ready!(self.as_mut().poll_flush(cx));
        self.end = None;
        Poll::Ready(result)
    }
}

impl<T, E> fmt::Debug for RecvStream<T, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RecvStream").finish_non_exhaustive()
    }
}

impl fmt::Debug for SendSink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SendSink").finish_non_exhaustive()
    }
}
