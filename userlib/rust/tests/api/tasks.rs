// SPDX-License-Identifier: MIT

use std::future::Future;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::Arc;
use std::task::{Context, Poll};
use std::thread;

use futures_core::{FusedStream, Stream};
use futures_sink::Sink;
use mea_channel::channel::{mpmc, spsc};
use mea_channel::sync::{Mutex, Semaphore};
use mea_channel::{Error, Result};
use tokio::runtime::{Builder, Runtime};

use crate::support::*;

fn runtime() -> Runtime {
    Builder::new_current_thread().enable_io().build().unwrap()
}

fn waiting_in<'a, T>(
    runtime: &Runtime,
    future: impl Future<Output = T> + Send + 'a,
) -> Task<'a, T> {
    let _inside = runtime.enter();
    Task::waiting(future)
}

/// Drops each attempt that takes more than a moment, and starts another.
async fn insist<F: Future>(attempt: impl Fn() -> F) -> F::Output {
    loop {
        if let Ok(result) = tokio::time::timeout(MOMENT, attempt()).await {
            return result;
        }
    }
}

/// One of a stream's or sink's `poll_` methods, as a future
struct Polling<'a, S, T>(&'a mut S, fn(Pin<&mut S>, &mut Context<'_>) -> Poll<T>);

impl<S: Unpin, T> Future for Polling<'_, S, T> {
    type Output = T;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<T> {
        (self.1)(Pin::new(&mut *self.0), cx)
    }
}

/// Many tasks send one message each, and a few receive them.
async fn crowd(tx: mpmc::Sender, rx: mpmc::Receiver) -> Result<()> {
    for number in 0..200u8 {
        let tx = tx.clone();
        tokio::spawn(async move { tx.send(&[number]).await.unwrap() });
    }
    drop(tx);
    let receivers = [rx.clone(), rx.clone(), rx].map(|rx| {
        tokio::spawn(async move {
            let mut got = Vec::new();
            while let Ok(message) = rx.recv().await {
                got.extend(message);
            }
            got
        })
    });
    let mut all = Vec::new();
    for receiver in receivers {
        all.extend(receiver.await.unwrap());
    }
    all.sort_unstable();
    assert!(all.into_iter().eq(0..200));
    Ok(())
}

cases! {
    fn a_crowd_shares_a_queue() {
        let (tx, rx) = mpmc::bounded(n(2))?;
        runtime().block_on(crowd(tx, rx))?;
    }

    fn a_crowd_meets_at_a_rendezvous() {
        let (tx, rx) = mpmc::rendezvous()?;
        runtime().block_on(crowd(tx, rx))?;
    }

    fn impatient_tasks_on_many_threads_lose_nothing() {
        const EACH: u8 = 80;

        let runtime = Builder::new_multi_thread().worker_threads(4).enable_all().build()?;
        let (mutex, (tx, rx)) = (Mutex::new()?, mpmc::bounded(n(1))?);
        let got = Arc::new(std::sync::Mutex::new(Vec::new()));
        let idle = watched();
        let tasks = [0, 1, 2, 3, 4, 5].map(|id| {
            let (tx, rx, mutex, got) = (tx.clone(), rx.clone(), mutex.clone(), got.clone());
            runtime.spawn(async move {
                for number in 0..EACH {
                    if id < 3 {
                        let message = [id * EACH + number];
                        insist(|| tx.send(&message)).await.unwrap();
                        continue;
                    }
                    let message = insist(|| rx.recv()).await.unwrap();
                    let _guard = insist(|| mutex.lock()).await.unwrap();
                    let mut alone = got.try_lock().unwrap();
                    thread::sleep(MOMENT);
                    alone.extend(message);
                }
            })
        });
        tasks.into_iter().try_for_each(|task| runtime.block_on(task))?;
        let mut got = got.lock().unwrap();
        got.sort_unstable();
        assert!(got.iter().copied().eq(0..3 * EACH));
        assert_eq!((watched(), mutex.stat()?.members), (idle, 1));
    }

    fn a_task_is_woken_by_its_latest_waker() {
        let (tx, rx) = mpmc::bounded(n(2))?;
        let tasks = [(); 2].map(|()| Task::waiting(rx.recv())).map(Task::moved);
        tx.try_send_batch(&mut ["a", "b"].into_iter().collect())?;
        assert_eq!(tasks.map(Task::finish), [Ok(b"a".to_vec()), Ok(b"b".to_vec())]);
    }

    fn a_taken_offer_succeeds_although_its_runtime_has_gone() {
        let (mut tx, mut rx) = spsc::rendezvous()?;
        let runtime = runtime();
        let send = waiting_in(&runtime, tx.send(b"a"));
        assert_eq!(rx.try_recv()?, b"a");
        drop(runtime);
        send.finish()?;
    }

    fn a_stream_moves_between_runtimes() {
        let (mut tx, rx) = spsc::bounded(n(1))?;
        let (mut stream, first) = (rx.into_stream()?, runtime());
        drop(waiting_in(&first, Polling(&mut stream, Stream::poll_next)));
        let next = Task::waiting(Polling(&mut stream, Stream::poll_next));
        tx.try_send(b"a")?;
        assert_eq!(next.finish(), Some(Ok(b"a".to_vec())));
    }

    fn a_crowd_waits_for_a_semaphore_with_one_descriptor() {
        let semaphore = Semaphore::new(1)?;
        let permit = semaphore.try_acquire(1)?;
        let crowd: Vec<_> = (0..50).map(|_| Task::waiting(semaphore.acquire(1))).collect();
        assert_eq!(semaphore.stat()?.members, 2);
        drop(permit);
        crowd.into_iter().try_for_each(|task| task.finish().map(drop))?;
    }

    fn tokio_waits_in_its_own_driver() {
        let mutex = Mutex::new()?;
        let guard = mutex.try_lock()?;
        let runtime = runtime();
        let lock = waiting_in(&runtime, mutex.lock());
        // Only a wait that is in the runtime's driver learns that this has gone.
        drop(runtime);
        fails!(lock.finish(), Other);
        drop(guard);
        drop(self::runtime().block_on(mutex.lock())?);
    }

    fn a_task_that_never_waits_lets_others_run() {
        let (mut tx, mut rx) = spsc::bounded(n(1))?;
        runtime().block_on(async {
            let ran = Arc::new(AtomicBool::new(false));
            let flag = ran.clone();
            tokio::spawn(async move { flag.store(true, SeqCst) });
            for _ in 0..200 {
                tx.send(b"a").await?;
                rx.recv().await?;
            }
            assert!(ran.load(SeqCst));
            Ok::<_, Error>(())
        })?;
    }

    fn a_forked_child_has_its_own_reactor() {
        let (mut ping, mut pings) = spsc::rendezvous()?;
        let (mut pong, mut pongs) = spsc::rendezvous()?;
        let _child = Child::new(|| run(async { pong.send(&pings.recv().await?).await }));
        ping.send_blocking(b"a")?;
        until(|| pongs.stat().unwrap().depth == 1);
        assert_eq!(run(pongs.recv())?, b"a");
    }

    fn a_sink_feeds_a_stream() {
        let (tx, rx) = spsc::bounded(n(1))?;
        let (mut sink, mut stream) = (tx.into_sink()?, rx.into_stream()?);
        for message in [b"a", b"b"] {
            run(Polling(&mut sink, Sink::poll_ready))?;
            Pin::new(&mut sink).start_send(message.to_vec())?;
        }
        let close = Task::waiting(Polling(&mut sink, Sink::poll_close));
        assert_eq!(run(Polling(&mut stream, Stream::poll_next)), Some(Ok(b"a".to_vec())));
        close.finish()?;
        assert_eq!(run(Polling(&mut stream, Stream::poll_next)), Some(Ok(b"b".to_vec())));
        assert!(run(Polling(&mut stream, Stream::poll_next)).is_none() && stream.is_terminated());
    }

    fn a_neglected_stream_is_in_nobodys_way() {
        let (tx, rx) = mpmc::builder().ack().build()?;
        let mut stream = rx.clone().into_stream()?;
        drop(Task::waiting(Polling(&mut stream, Stream::poll_next)));
        let receive = Task::waiting(rx.recv());
        tx.try_send(b"a")?;
        drop(receive.finish()?);
        assert_eq!(run(Polling(&mut stream, Stream::poll_next)).unwrap()?.deliveries(), 2);
    }
}
