// SPDX-License-Identifier: MIT

use std::os::unix::io::AsFd;
use std::thread;

use mea_channel::channel::disruptor::{self, MappedReceiver, MappedSender, RingSize, Strategy};
use mea_channel::channel::policy::{Cardinality, Disruptor};
use mea_channel::channel::Sender;
use mea_channel::{Error, Result};

use crate::support::*;

fn size(slots: usize) -> RingSize {
    RingSize::new(slots).unwrap()
}

fn map_tx<C: Cardinality>(tx: Sender<C, Disruptor>, strategy: Strategy) -> Result<MappedSender> {
    // SAFETY: only this crate maps these rings, and no child uses its parent's mapping.
    unsafe { tx.map(strategy) }
}

fn map_rx(rx: disruptor::Receiver, strategy: Strategy) -> Result<MappedReceiver> {
    // SAFETY: likewise
    unsafe { rx.map(strategy) }
}

fn take(rx: &mut MappedReceiver) -> Result<Vec<u8>> {
    Ok(rx.try_recv(usize::MAX)?.iter().collect::<Vec<_>>().join(&b','))
}

fn each(slots: Result<disruptor::Slots<'_>>, check: &mut dyn FnMut(&[u8])) -> Result<()> {
    slots.map(|slots| slots.iter().for_each(check))
}

/// Receives until the end, and returns how many messages came from each sender, in order.
fn tally(mut next: impl FnMut(&mut dyn FnMut(&[u8])) -> Result<()>) -> [u16; 3] {
    let mut counts = [0; 3];
    let mut check = |message: &[u8]| {
        let count = &mut counts[usize::from(message[0])];
        assert_eq!(message[1..], u16::to_ne_bytes(*count));
        *count += 1;
    };
    let end = loop {
        if let Err(e) = next(&mut check) {
            break e;
        }
    };
    assert_eq!(end.kind(), EndOfChannel);
    counts
}

cases! {
    fn a_size_is_a_power_of_two() {
        assert_eq!([0, 3, 1 << 21].map(RingSize::new), [None; 3]);
        assert_eq!(size(1 << 20).get(), 1 << 20);
    }

    fn mapped_and_unmapped_ends_agree() {
        let (tx, rx) = disruptor::multi(size(4))?;
        let mut mapped_rx = map_rx(rx.clone(), Strategy::Block)?;
        let mut mapped_tx = map_tx(tx.clone(), Strategy::Block)?;
        for _ in 0..3 {
            tx.try_send(b"a")?;
            let mut claim = mapped_tx.try_claim(2)?;
            claim.slot(0)[..2].copy_from_slice(b"bb");
            claim.slot(1)[0] = b'c';
            assert_eq!(take(&mut mapped_rx)?, b"a");
            claim.publish_each(&[2, 1])?;
            assert_eq!(take(&mut mapped_rx)?, b"bb,c");
            fails!(mapped_tx.claim_timeout(2, MOMENT), TimedOut);
            assert_eq!(rx.iter().take(3).collect::<Result<Vec<_>>>()?.concat(), b"abbc");
        }
        fails!(mapped_tx.try_claim(0), InvalidInput);
        fails!(mapped_tx.try_claim(5), InvalidInput);
        fails!(mapped_tx.try_send(&[0; 257]), BadSize);
        fails!(mapped_rx.try_recv(0), InvalidInput);
        drop((rx, mapped_rx));
        fails!(mapped_tx.try_send(b"a"), NoReceivers);
        tx.shutdown()?;
        fails!(mapped_tx.try_send(b"a"), Closed);
    }

    fn a_claim_that_is_dropped_or_dies_is_skipped() {
        let (tx, rx) = disruptor::multi(size(8))?;
        let mut rx = map_rx(rx, Strategy::Spin)?;
        let child = Child::new(|| {
            let mapped = Box::leak(Box::new(map_tx(tx.clone(), Strategy::Block).unwrap()));
            mapped.try_claim(2).unwrap()
        });
        until(|| tx.stat().unwrap().claimed == 2);
        let mut mapped = map_tx(tx, Strategy::Block)?;
        panic_with(mapped.try_claim(3)?);
        mapped.try_send(b"a")?;
        fails!(rx.recv_timeout(1, MOMENT), TimedOut);
        child.kill();
        assert_eq!(rx.recv_blocking(9)?.seq(), 5);
    }

    fn slots_stay_until_they_are_passed() {
        let (mut tx, rx) = disruptor::single(size(4))?;
        let mut rx = map_rx(rx, Strategy::Block)?;
        tx.try_send_batch(&mut ["a", "b", "c"].into_iter().collect())?;
        panic_with(rx.try_recv(9)?);
        rx.try_recv(9)?.release(1);
        assert_eq!(take(&mut rx)?, b"b,c");
        drop(tx);
        fails!(rx.try_recv(1), EndOfChannel);
    }

    fn a_follower_waits_for_its_leader() {
        let (mut tx, leader) = disruptor::single(size(4))?;
        let follower = disruptor::Receiver::follow(&[leader.as_fd()])?;
        let mut follower = map_rx(follower, Strategy::Block)?;
        let mut leader = map_rx(leader, Strategy::Block)?;
        tx.try_send_batch(&mut ["a", "b"].into_iter().collect())?;
        let follow = Task::waiting(follower.recv(9));
        leader.try_recv(9)?.release(1);
        assert_eq!(follow.finish()?.iter().len(), 1);
        drop(leader);
        fails!(follower.recv_blocking(9), LeaderGone);
    }

    fn mapped_tasks_wake_each_other() {
        let (tx, rx) = disruptor::single(size(2))?;
        let (mut tx, mut rx) = (map_tx(tx, Strategy::Block)?, map_rx(rx, Strategy::Block)?);
        let receive = Task::waiting(rx.recv(9));
        run(tx.send(b"a"))?;
        tx.try_send(b"b")?;
        let slots = receive.finish()?;
        let mut claim = Task::waiting(tx.claim(2));
        slots.release(1);
        assert!(claim.step().is_pending());
        assert_eq!(take(&mut rx)?, b"b");
        assert_eq!(claim.finish()?.seq(), 2);
    }

    fn a_small_claim_passes_a_clones_large_one() {
        let (tx, rx) = disruptor::multi(size(2))?;
        tx.try_send_batch(&mut ["a", "b"].into_iter().collect())?;
        let mut large = map_tx(tx.clone(), Strategy::Block)?;
        let mut small = map_tx(tx, Strategy::Block)?;
        let _claim = Task::waiting(async move { large.claim(2).await.map(drop) });
        let send = Task::waiting(small.send(b"c"));
        rx.try_recv()?;
        send.finish()?;
    }

    fn racing_senders_lose_nothing() {
        const COUNT: u16 = 2000;

        let (tx, rx) = disruptor::multi(size(16))?;
        let mut mapped = map_rx(rx.clone(), Strategy::Phased)?;
        let mut tasked = map_rx(rx.clone(), Strategy::Block)?;
        let receivers = [
            thread::spawn(move || tally(|check| rx.recv_blocking().map(|data| check(&data)))),
            thread::spawn(move || tally(|check| each(mapped.recv_blocking(5), check))),
            thread::spawn(move || tally(|check| each(run(tasked.recv(9)), check))),
        ];
        let strategies = [(0, Strategy::Block), (1, Strategy::Yield), (2, Strategy::Phased)];
        let senders = strategies.map(|(id, how)| {
            let mut tx = map_tx(tx.try_clone().unwrap(), how).unwrap();
            thread::spawn(move || {
                for [low, high] in (0..COUNT).map(u16::to_ne_bytes) {
                    match id {
                        2 => run(tx.send(&[id, low, high]))?,
                        _ => tx.send_blocking(&[id, low, high])?,
                    }
                }
                Ok::<_, Error>(())
            })
        });
        drop(tx);
        senders.into_iter().try_for_each(|sender| sender.join().unwrap())?;
        assert_eq!(receivers.map(|receiver| receiver.join().unwrap()), [[COUNT; 3]; 3]);
    }
}
