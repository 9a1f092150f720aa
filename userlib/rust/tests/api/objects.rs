// SPDX-License-Identifier: MIT

use std::num::NonZeroU32;

use mea_channel::atomic::Cell;
use mea_channel::coordination::{Admission, Jobserver, Shutdown, Singleflight};
use mea_channel::object::{Limits, Rights};
use mea_channel::sync::{Barrier, Begun, Latch, Leader, Once, Participant, WaitGroup};
use mea_channel::{Error, Result};

use crate::support::*;

fn lead(begun: Result<Begun>) -> Leader {
    match begun {
        Ok(Begun::Lead(leader)) => leader,
        other => panic!("no lead: {other:?}"),
    }
}

async fn never() -> Result<Vec<u8>> {
    panic!("computed twice");
}

cases! {
    fn opening_to_take_part_is_no_joining() {
        let name = Scratch::new();
        let group = WaitGroup::create(&name.0)?;
        let opened = WaitGroup::open_with(&name.0, Rights::TakePart)?;
        group.try_wait()?;
        let participant = opened.join()?;
        fails!(group.try_wait(), WouldBlock);
        drop(participant);
        opened.try_wait()?;
    }

    fn a_latch_opens_at_zero() {
        let latch = Latch::new(2)?;
        let wait = Task::waiting(latch.wait());
        assert_eq!(latch.count_down(1)?, 1);
        fails!(latch.wait_timeout(MOMENT), TimedOut);
        latch.count_down(5)?;
        latch.reset()?;
        wait.finish()?;
        fails!(latch.try_wait(), WouldBlock);
    }

    fn a_barrier_counts_arrivals_and_breaks() {
        let barrier = Barrier::new(NonZeroU32::new(3).unwrap())?;
        drop(Task::waiting(barrier.wait()));
        let waits = [Task::waiting(barrier.wait()), Task::waiting(barrier.wait())];
        let last = barrier.wait_blocking()?;
        assert_eq!((last.index, last.is_leader), (2, true));
        assert_eq!(waits.map(|wait| wait.finish().unwrap().index), [0, 1]);

        drop(barrier.join()?);
        let wait = Task::waiting(barrier.wait());
        panic_with(barrier.join()?);
        fails!(wait.finish(), Abandoned);
        barrier.reset()?;
        fails!(barrier.try_wait(), WouldBlock);
    }

    fn a_wait_group_waits_for_children() {
        let name = Scratch::new();
        let group = WaitGroup::create(&name.0)?;
        let inherited = Participant::from_fd(group.join()?.into_fd()?)?;
        let child = Child::new(|| ());
        drop((inherited, Participant::open(&name.0)?));
        let wait = Task::waiting(group.wait());
        child.kill();
        wait.finish()?;
        fails!(Participant::from_fd(group.share(Rights::All)?), WrongType);
    }

    fn a_value_is_computed_once() {
        let once = Once::new(Limits::default().max_size(4))?;
        let failing = lead(once.try_begin(b"k"));
        let next = Task::waiting(once.begin(b"k"));
        let waiter = Task::waiting(once.get_or_init(b"k", never()));
        let observer = Task::waiting(once.wait(b"k"));
        fails!(failing.finish(b"too long"), BadSize);
        assert_eq!(once.get(b"k")?, None);
        lead(next.finish()).finish(b"v")?;
        assert_eq!([waiter.finish()?, observer.finish()?, once.get(b"k")?.unwrap()], [b"v"; 3]);

        assert_eq!(once.get_or_init_blocking(b"", || Ok::<_, Error>(Vec::new()))?, b"");
        assert_eq!(once.keys()?, [&b""[..], b"k"]);
        assert!(once.forget(b"k")? && !once.forget(b"k")?);
        fails!(once.try_begin(&[0; 256]), InvalidInput);
    }

    fn a_flight_is_shared_and_not_stored() {
        let flights = Singleflight::new(Limits::default())?;
        let leader = Child::new(|| flights.try_begin(b"k"));
        until(|| flights.stat().unwrap().held == 1);
        let first = Task::waiting(flights.run(b"k", async { Ok::<_, Error>(vec![1; 9000]) }));
        let second = Task::waiting(flights.run(b"k", never()));
        leader.kill();
        assert_eq!(first.finish()?, second.finish()?);
        drop(lead(flights.try_begin(b"k")));
    }

    fn admission_prefers_the_key_that_holds_fewest() {
        let gate = Admission::new(2)?;
        let (kept, freed) = (gate.try_acquire_as(b"a")?, gate.try_acquire_as(b"a")?);
        let (a, b) = (Task::waiting(gate.acquire_as(b"a")), Task::waiting(gate.acquire_as(b"")));
        drop(freed);
        drop(b.finish()?);
        drop((a.finish()?, kept));
        drop(run(gate.acquire())?);
        assert_eq!(gate.stat()?.available, 2);
    }

    fn a_shutdown_is_heard_and_waited_for() {
        let shutdown = Shutdown::new()?;
        let worker = shutdown.join()?;
        let (heard, done) = (Task::waiting(worker.wait()), Task::waiting(shutdown.wait_done()));
        shutdown.signal()?;
        heard.finish()?;
        fails!(shutdown.try_wait_done(), WouldBlock);
        drop(worker);
        done.finish()?;

        let orphan = Shutdown::new()?.join()?;
        fails!(run(orphan.wait()), Closed);
    }

    fn a_jobserver_hands_out_tokens() {
        let server = Jobserver::new(1)?;
        let token = server.acquire_blocking()?;
        fails!(server.acquire_timeout(MOMENT), TimedOut);
        let next = Task::waiting(server.acquire());
        drop(token);
        drop(next.finish()?);
        assert_eq!(server.stat()?.available, 1);
    }

    fn a_cell_gives_each_value_to_one_owner() {
        let cell = Cell::new(Limits::default())?;
        assert_eq!(cell.load()?.value, None);
        cell.store(Some(b""))?;
        let old = cell.swap(Some(b"a"))?;
        assert_eq!((old.value, old.version), (Some(Vec::new()), 2));
        fails!(cell.swap_if(1, None), Stale);
        assert_eq!(cell.swap_if(2, Some(b"b"))?.value.unwrap(), b"a");
        assert_eq!((cell.take()?, cell.take()?), (Some(b"b".to_vec()), None));
    }
}
