// SPDX-License-Identifier: MIT

use std::io::Read;
use std::num::NonZeroU32;
use std::thread;

use mea_channel::object::Rights;
use mea_channel::sync::{self, Barrier, Condvar, LockError, LockResult, Mutex, RwLock, Semaphore};

use crate::support::*;

fn abandoned<G>(result: LockResult<G>) -> sync::Abandoned<G> {
    match result {
        Err(LockError::Abandoned(lock)) => lock,
        other => panic!("not abandoned: {:?}", other.err()),
    }
}

cases! {
    fn a_mutex_has_one_holder() {
        let mutex = Mutex::new()?;
        let guard = mutex.lock_blocking()?;
        fails!(mutex.try_lock(), WouldBlock);
        fails!(mutex.lock_timeout(MOMENT), TimedOut);
        let other = mutex.clone();
        let waiter = thread::spawn(move || other.lock_blocking());
        until(|| mutex.waiters().unwrap().len() == 1);
        interrupt(&waiter);
        drop(guard);
        drop(waiter.join().unwrap()?);
        assert_eq!(mutex.stat()?.held, 0);
    }

    fn a_killed_holders_mutex_stays_abandoned_until_it_is_recovered() {
        let mutex = Mutex::new()?;
        let holder = Child::new(|| mutex.lock_blocking());
        until(|| mutex.stat().unwrap().held == 1);
        assert_eq!(mutex.holders()?[0].pid, Some(holder.0 as u32));
        let lock = Task::waiting(mutex.lock());
        holder.kill();
        drop(abandoned(lock.finish()));
        assert_eq!(mea_channel::Error::from(mutex.try_lock().unwrap_err()).kind(), Abandoned);
        drop(abandoned(mutex.try_lock()).recover());
        drop(mutex.try_lock()?);
    }

    fn a_node_that_is_not_yet_its_owners_is_waited_for() {
        const DIRECTORY: &str = "/dev/mea/user/60001";
        let [neighbour, name] = ["neighbour", "new"].map(|n| Scratch(format!("{DIRECTORY}/{n}")));
        let create = |name: &Scratch| as_user(60001, || Mutex::open_or_create(&name.0));
        create(&neighbour)?;
        let cpus = thread::available_parallelism()?.get();
        let watching = std::sync::Barrier::new(cpus + 1);
        // Woken by the new node, one of them takes the CPU from devtmpfs.
        let open_at_once = |cpu| {
            let mut events = watch_creations(DIRECTORY);
            monopolize(cpu);
            as_user(60001, || {
                watching.wait();
                assert!(events.read(&mut [0; 256]).unwrap() > 0);
                Mutex::open_or_create(&name.0).unwrap();
            })
        };
        thread::scope(|scope| {
            for cpu in 0..cpus {
                scope.spawn(move || open_at_once(cpu));
            }
            watching.wait();
            create(&name)
        })?;
    }

    fn a_denied_name_gets_no_private_twin() {
        let name = Scratch::new();
        Mutex::open_or_create(&name.0)?;
        for _ in 0..2 {
            fails!(as_user(60001, || Mutex::open_or_create(&name.0)), PermissionDenied);
        }
    }

    fn a_panic_tells_another_process_at_once() {
        let name = Scratch::new();
        let mutex = Mutex::open_or_create(&name.0)?;
        let again = Mutex::open_or_create(&name.0)?;
        let _unknown_to_the_crate = mutex.share(Rights::All)?;
        let guard = mutex.try_lock()?;
        let other = Child::new(|| abandoned(mutex.lock_blocking()));
        until(|| mutex.stat().unwrap().waiters == 1);
        panic_with(guard);
        assert_eq!(again.holders()?[0].pid, Some(other.0 as u32));
        assert!(mutex.stat()?.abandoned);
    }

    fn a_panic_tells_this_processes_tasks_and_threads_in_their_order() {
        let mutex = Mutex::new()?;
        let (guard, other) = (mutex.try_lock()?, mutex.clone());
        let task = Task::waiting(mutex.lock());
        let thread = thread::spawn(move || drop(abandoned(other.lock_blocking())));
        until(|| mutex.stat().unwrap().waiters == 2);
        panic_with(guard);
        let first = abandoned(task.finish());
        assert_eq!(mutex.stat()?.waiters, 1);
        drop(first);
        thread.join().unwrap();
        abandoned(mutex.try_lock()).recover().abandon();
        assert!(mutex.stat()?.abandoned);
    }

    fn threads_that_keep_abandoning_still_exclude_each_other() {
        let (mutex, inside) = (Mutex::new()?, std::sync::Mutex::new(()));
        thread::scope(|scope| {
            for id in 0..4 {
                let (mutex, inside) = (&mutex, &inside);
                scope.spawn(move || for round in 0..25 {
                    let result = if id < 2 { run(mutex.lock()) } else { mutex.lock_blocking() };
                    let guard = match result {
                        Err(LockError::Abandoned(lock)) => lock.recover(),
                        guard => guard.unwrap(),
                    };
                    let alone = inside.try_lock().unwrap();
                    thread::yield_now();
                    drop(alone);
                    if round % 2 == 0 {
                        guard.abandon();
                    }
                });
            }
        });
        assert_eq!((mutex.stat()?.held, mutex.stat()?.members), (0, 1));
    }

    fn what_is_taken_during_a_panic_stays_sound() {
        struct CleanUp(Mutex, Barrier);

        impl Drop for CleanUp {
            fn drop(&mut self) {
                drop((self.0.try_lock(), self.1.join()));
            }
        }

        let (mutex, barrier) = (Mutex::new()?, Barrier::new(2.try_into()?)?);
        panic_with(CleanUp(mutex.clone(), barrier.clone()));
        assert!(!mutex.stat()?.abandoned && !barrier.stat()?.broken);
    }

    fn a_condition_wakes_with_the_mutex_held() {
        let mutex = Mutex::new()?;
        let condition = Condvar::new(&mutex, 1);
        let (guard, timed_out) = condition.wait_timeout(mutex.try_lock()?, MOMENT)?;
        assert!(timed_out && mutex.stat()?.held == 1);
        let wait = Task::waiting(condition.wait(guard));
        assert!(!Condvar::new(&mutex, 2).notify_one()? && condition.notify_one()?);
        let guard = wait.finish()?;

        let other = condition.clone();
        let waiter = thread::spawn(move || other.wait_blocking(guard));
        until(|| mutex.stat().unwrap().waiters == 1);
        interrupt(&waiter);
        let guard = waiter.join().unwrap()?;
        assert_eq!(mutex.stat()?.held, 1);

        let wait = Task::waiting(condition.wait(guard));
        panic_with(mutex.try_lock()?);
        assert!(condition.notify_one()?);
        drop(abandoned(wait.finish()));
        fails!(condition.wait_blocking(Mutex::new()?.try_lock()?), InvalidInput);
    }

    fn readers_share_and_wait_behind_a_writer() {
        let lock = RwLock::new(NonZeroU32::new(2))?;
        let readers = [lock.try_read()?, lock.read_blocking()?];
        fails!(lock.try_read(), WouldBlock);
        let (write, read) = (Task::waiting(lock.write()), Task::waiting(lock.read()));
        panic_with(readers);
        let reader = write.finish()?.downgrade()?;
        drop(read.finish()?);
        panic_with(reader);

        panic_with(lock.try_write()?);
        drop(abandoned(lock.try_read()).recover());
        drop(abandoned(lock.try_write()).recover());
        drop(lock.try_read()?);
    }

    fn permits_return() {
        let semaphore = Semaphore::new(3)?;
        let holder = Child::new(|| semaphore.try_acquire(2));
        until(|| semaphore.stat().unwrap().available == 1);
        let all = Task::waiting(semaphore.acquire(3));
        fails!(semaphore.try_acquire(1), WouldBlock);
        holder.kill();
        let mut all = all.finish()?;
        assert!(all.split(4).is_none());
        panic_with(all.split(1));
        assert_eq!((all.count(), semaphore.stat()?.available), (2, 1));
        drop(all);
        semaphore.try_consume(1)?;
        assert_eq!(semaphore.remove_free_permits(9)?, 2);
        let signal = Task::waiting(semaphore.consume(1));
        semaphore.add_permits(1)?;
        signal.finish()?;
        assert_eq!(semaphore.stat()?.permits, 0);
        fails!(semaphore.try_acquire(0), InvalidInput);
    }

    fn rights_can_be_withheld() {
        let name = Scratch::new();
        let semaphore = Semaphore::create(&name.0, 1)?;
        fails!(Semaphore::open_with(&name.0, Rights::Observe)?.try_acquire(1), PermissionDenied);
        let user = Semaphore::from_fd(semaphore.share(Rights::TakePart)?)?;
        fails!(user.set_permits(2), PermissionDenied);
        drop(user.try_acquire(1)?);
        fails!(Mutex::open(&name.0), WrongType);
        fails!(mea_channel::unlink(&name.0), NotEmpty);
    }
}
