// SPDX-License-Identifier: MIT

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::os::unix::io::AsFd;
use std::process::{self, Command};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use mea_channel::channel::broadcast::overflow::RecvError::Lagged;
use mea_channel::channel::broadcast::{backpressure, overflow, unbounded};
use mea_channel::channel::{mpmc, mpsc, oneshot, spmc, spsc, watch};
use mea_channel::channel::{Batch, Capacity, Evict, Handle};
use mea_channel::{sync::Mutex, Name};

use crate::support::*;

cases! {
    fn a_bounded_queue_fills_drains_and_ends() {
        let (mut tx, mut rx) = spsc::bounded(n(2))?;
        fails!(rx.try_recv(), WouldBlock);
        tx.try_send(b"a")?;
        tx.send_blocking(b"b")?;
        fails!(tx.try_send(b"c"), WouldBlock);
        assert_eq!(rx.peek()?.unwrap(), b"a");
        drop(tx);
        assert_eq!(rx.iter().collect::<Result<Vec<_>, _>>()?, [b"a", b"b"]);
        fails!(rx.recv_blocking(), EndOfChannel);
    }

    fn deadlines_pass_and_never_early() {
        let (mut tx, mut rx) = spsc::bounded(n(1))?;
        let start = Instant::now();
        fails!(rx.recv_timeout(start + MOMENT), TimedOut);
        assert!(start.elapsed() >= MOMENT);
        tx.send_timeout(b"a", Duration::ZERO)?;
        fails!(tx.send_timeout(b"b", Duration::ZERO), TimedOut);
        assert_eq!(rx.recv_timeout(Duration::MAX)?, b"a");
    }

    fn messages_of_any_length_arrive_whole() {
        let (mut tx, mut rx) = spsc::unbounded()?;
        for len in [1, 65536, 64, 65, 5000, 3] {
            let data = vec![len as u8; len];
            tx.send(&data)?;
            tx.send(&data)?;
            assert!(rx.try_recv()? == data && *rx.try_recv_message()? == data[..]);
        }
        fails!(tx.send(b""), BadSize);
        fails!(tx.send(&[0; 65537]), BadSize);
        tx.send(b"four")?;
        fails!(rx.try_recv_into(&mut [0; 3]), BadSize);
        assert_eq!(rx.try_recv_into(&mut [0; 4])?, 4);
    }

    fn a_killed_peer_is_noticed() {
        let (tx, mut rx) = mpsc::bounded(n(1))?;
        let child = Child::new(|| ());
        drop(tx);
        let receive = Task::waiting(rx.recv());
        child.kill();
        fails!(receive.finish(), EndOfChannel);

        let (mut tx, rx) = spmc::bounded(n(1))?;
        drop(rx);
        let error = tx.try_send(b"a").unwrap_err();
        assert_eq!((error.kind(), error.raw_os_error()), (Closed, Some(libc::EPIPE)));
        assert_eq!(std::io::Error::from(error).kind(), std::io::ErrorKind::BrokenPipe);
    }

    fn a_signal_does_not_end_a_wait() {
        let (tx, mut rx) = mpsc::unbounded()?;
        let receiver = thread::spawn(move || rx.recv_blocking());
        until(|| tx.stat().unwrap().waiting_receivers == 1);
        interrupt(&receiver);
        tx.send(b"a")?;
        assert_eq!(receiver.join().unwrap()?, b"a");
    }

    fn a_batch_keeps_what_was_not_sent() {
        let (tx, rx) = mpmc::bounded(n(3))?;
        let mut out: Batch = ["a", "eight by", "c", "nine byte", "e"].into_iter().collect();
        fails!(tx.try_send_batch(&mut out), WouldBlock);
        assert_eq!((out.len(), out.iter().next()), (2, Some(&b"nine byte"[..])));
        let mut got = Batch::new();
        assert_eq!(rx.try_recv_batch(&mut got, 2)?, 2);
        tx.send_batch_blocking(&mut out)?;
        assert_eq!(got.pop(), Some(&b"a"[..]));
        assert_eq!(run(rx.recv_batch(&mut got, usize::MAX))?, 3);
        let expected = ["eight by", "c", "nine byte", "e"].map(str::as_bytes);
        assert!(out.is_empty() && got.numbered().eq((1..).zip(expected)));
        fails!(rx.try_recv_batch(&mut got, 0), InvalidInput);
    }

    fn a_batch_can_be_longer_than_one_call() {
        let (tx, rx) = mpmc::unbounded()?;
        let mut batch: Batch = (0..1500u16).map(u16::to_ne_bytes).collect();
        tx.send_batch(&mut batch)?;
        while batch.len() < 1500 {
            rx.try_recv_batch(&mut batch, 2000)?;
        }
        assert!(batch.numbered().all(|(seq, data)| data == (seq as u16).to_ne_bytes()));
    }

    fn forced_sends_say_what_they_evict() {
        let (tx, rx) = mpmc::bounded(n(2))?;
        assert_eq!(tx.force_send(b"a", Evict::Oldest)?, None);
        tx.try_send(b"b")?;
        assert_eq!(tx.force_send(b"c", Evict::Newest)?.unwrap().data, b"b");
        assert_eq!(tx.force_send(b"d", Evict::Oldest)?.unwrap().data, b"a");
        fails!(tx.without_control()?.force_send(b"e", Evict::Oldest), PermissionDenied);
        assert_eq!(rx.try_recv()?, b"c");

        let (tx, rx) = mpmc::builder().capacity(n(1)).drop_oldest().build()?;
        tx.send(b"a")?;
        tx.send(b"b")?;
        assert_eq!((rx.try_recv()?, rx.stat()?.dropped), (b"b".to_vec(), 1));
    }

    fn leaving_says_what_closing_would_lose() {
        let (tx, mut rx) = mpsc::unbounded()?;
        tx.send(b"a")?;
        assert_eq!(rx.leave()?, 1);
        fails!(tx.send(b"b"), Closed);
        assert_eq!(rx.iter().count(), 1);
    }

    fn a_oneshot_gives_one_message_or_the_end() {
        let (tx, mut rx) = oneshot::channel()?;
        tx.send(b"a")?;
        assert_eq!(run(rx.recv())?, b"a");
        fails!(rx.try_recv(), EndOfChannel);
        fails!(oneshot::builder().create("oneshot"), InvalidInput);
    }

    fn an_overflow_reports_lag_in_every_form() {
        let (tx, rx) = overflow::channel(n(2))?;
        let others = [rx.clone(), rx.clone(), rx.clone()];
        tx.send_batch(&mut ["0", "1", "2", "3", "4"].into_iter().collect())?;
        assert_eq!(rx.try_recv(), Err(Lagged(3)));
        assert_eq!(rx.try_recv()?, b"3");
        assert_eq!(others[0].try_recv_into(&mut [0]), Err(Lagged(3)));
        assert_eq!(others[1].try_recv_message().err(), Some(Lagged(3)));
        let mut batch = Batch::new();
        assert_eq!((others[2].try_recv_batch(&mut batch, 9), batch.len()), (Err(Lagged(3)), 0));
        assert_eq!(others[2].try_recv_batch(&mut batch, 9), Ok(2));
        assert!(batch.numbered().eq([(3, &b"3"[..]), (4, b"4")]));

        rx.seek(1)?;
        assert_eq!(run(rx.recv()), Err(Lagged(2)));
        rx.seek_last(1)?;
        assert_eq!(rx.try_recv()?, b"4");
        assert_eq!(rx.subscribe_from_oldest()?.try_recv()?, b"3");
        assert_eq!(tx.subscribe()?.peek()?, None);
    }

    fn lossless_broadcasts_reach_everyone() {
        let (mut tx, fast) = backpressure::builder(n(1)).single_sender().build()?;
        let slow = fast.subscribe()?;
        tx.try_send(b"a")?;
        assert_eq!(fast.try_recv()?, b"a");
        let send = Task::waiting(tx.send(b"b"));
        assert_eq!(slow.try_recv()?, b"a");
        send.finish()?;
        fails!(backpressure::Sender::from_fd(tx.into_fd()?), WrongType);

        let (tx, rx) = unbounded::channel()?;
        tx.send(b"a")?;
        let clone = rx.clone();
        assert_eq!(clone.try_recv()?, rx.try_recv()?);
        drop((rx, clone));
        fails!(tx.send(b"b"), NoReceivers);
    }

    fn a_watch_has_the_latest() {
        let (tx, rx) = watch::channel(b"a")?;
        assert_eq!(rx.try_recv()?, b"a");
        let changed = Task::waiting(rx.recv());
        tx.send(b"b")?;
        tx.send(b"c")?;
        assert_eq!(changed.finish()?, b"c");
        drop(tx);
        assert_eq!(rx.peek()?.unwrap(), b"c");
    }

    fn options_show_on_messages() {
        let (tx, rx) = mpmc::builder().credentials().timestamps().build()?;
        let before = SystemTime::now() - Duration::from_secs(1);
        tx.try_send(b"a")?;
        let message = rx.try_recv_message()?;
        assert_eq!(message.credentials().unwrap().pid, Some(process::id()));
        assert!(message.time().unwrap() > before);

        let (tx, rx) = mpmc::builder().max_size(2).fixed_size().build()?;
        fails!(tx.try_send(b"a"), BadSize);
        tx.try_send(b"ab")?;
        let message = rx.try_recv_message()?;
        assert_eq!((message.credentials(), message.time()), (None, None));

        let (tx, rx) = mpmc::builder().lines().build()?;
        for tx in [tx.try_clone()?, tx] {
            File::from(tx.into_fd()?).write_all(b"a\nb\n")?;
        }
        assert_eq!(rx.iter().count(), 4);

        let (tx, _rx) = mpmc::builder().max_size(8).max_bytes(24).unbounded().build()?;
        tx.send(b"a")?;
        fails!(tx.send(b"b"), MaxBytesExceeded);
        fails!(mpmc::builder().rendezvous().ack().build(), InvalidInput);
        fails!(mpmc::bounded(n(u32::MAX as usize)), InvalidInput);
    }

    fn a_name_keeps_its_messages() {
        let name = Scratch::new();
        let access = Name::new(&name.0).mode(0o640).group(7);
        let handle = mpsc::builder().capacity(n(4)).create(access)?;
        let path = format!("/dev/mea/{}", name.0);
        let node = fs::metadata(&path)?;
        assert_eq!((node.mode() & 0o777, node.gid()), (0o640, 7));
        fails!(mpsc::builder().create(&name.0), AlreadyExists);

        let tx = mpsc::Sender::open(&path)?;
        tx.try_send(b"a")?;
        tx.try_send(&[1; 5000])?;
        fails!(tx.shutdown(), PermissionDenied);
        fails!(mea_channel::unlink(&name.0), NotEmpty);
        let found = Handle::open_read_only(&name.0)?.browse(0, 9)?;
        assert!(found.iter().map(|message| message.len()).eq([1, 5000]));
        handle.resize(Some(n(9)), None)?;
        assert_eq!(Handle::open(&name.0)?.stat()?.capacity, Capacity::Bounded(9));

        let mut rx: mpsc::Receiver = handle.receiver()?;
        fails!(mpsc::Receiver::open(&name.0), Busy);
        handle.shutdown()?;
        assert_eq!(rx.iter().count(), 2);
        mea_channel::unlink(&path)?;
        fails!(mpsc::Sender::open(&name.0), NotFound);
    }

    fn bad_names_are_refused() {
        let long = "a".repeat(64);
        for name in ["", "user", ".a", "-a", "a b", "a\0", &long, "/tmp/a", "/dev/mea/user/00/a"] {
            fails!(mpmc::builder().create(name), InvalidInput);
        }
        fails!(mpmc::builder().create("/dev/mea/user/12345/a"), PermissionDenied);
        assert!(mea_channel::info()?.abi_version >= 2);
    }

    fn a_descriptor_has_to_suit_its_type() {
        let (tx, rx) = spsc::builder().ack().build()?;
        let (sender, receiver) = (tx.as_fd(), rx.as_fd());
        fails!(spsc::Sender::from_fd(receiver.try_clone_to_owned()?), WrongType);
        fails!(mpsc::Sender::from_fd(sender.try_clone_to_owned()?), WrongType);
        fails!(spsc::UnboundedSender::from_fd(sender.try_clone_to_owned()?), WrongType);
        fails!(spsc::Receiver::from_fd(receiver.try_clone_to_owned()?), WrongType);
        fails!(Mutex::from_fd(sender.try_clone_to_owned()?), WrongType);
        fails!(spsc::Sender::from_fd(Mutex::new()?.as_fd().try_clone_to_owned()?), WrongType);
        fails!(spsc::Sender::open("/dev/null"), WrongType);
        fails!(spsc::Receiver::open("/etc/passwd"), WrongType);
        spsc::JobReceiver::from_fd(rx.into_fd()?)?;
    }

    fn another_program_inherits_only_what_it_is_given() {
        let (tx, mut rx) = mpsc::unbounded()?;
        let list = Command::new("ls").arg("/proc/self/fd").stdout(tx.into_fd()?).status()?;
        assert!(list.success());
        assert_eq!(rx.recv_blocking()?, b"0\n1\n2\n3\n");
        fails!(rx.try_recv(), EndOfChannel);
    }
}
