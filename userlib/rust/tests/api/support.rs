// SPDX-License-Identifier: MIT

use std::future::Future;
use std::num::NonZeroUsize;
use std::os::unix::io::FromRawFd;
use std::os::unix::thread::JoinHandleExt;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, JoinHandle, Thread};
use std::time::Duration;
use std::{fs, panic, process, ptr};

pub use mea_channel::ErrorKind::*;

pub type Outcome = Result<(), Box<dyn std::error::Error>>;
pub type Case = (&'static str, fn() -> Outcome);

pub const MOMENT: Duration = Duration::from_millis(2);

/// Defines tests, in which `?` works, and lists them in `CASES`.
macro_rules! cases {
    ($(fn $name:ident() { $($body:tt)* })*) => {
        $(fn $name() -> Outcome {
            $($body)*
            Ok(())
        })*

        pub const CASES: &[Case] =
            &[$((concat!(module_path!(), "::", stringify!($name)), $name)),*];
    };
}

macro_rules! fails {
    ($result:expr, $kind:expr) => {
        assert_eq!($result.err().map(|e| e.kind()), Some($kind))
    };
}

pub fn n(number: usize) -> NonZeroUsize {
    NonZeroUsize::new(number).unwrap()
}

pub fn descriptors() -> usize {
    fs::read_dir("/proc/self/fd").unwrap().count()
}

/// How many descriptors the process's epolls are watching
pub fn watched() -> usize {
    let files = fs::read_dir("/proc/self/fdinfo").unwrap();
    let texts = files.filter_map(|file| fs::read_to_string(file.unwrap().path()).ok());
    texts.map(|text| text.matches("tfd:").count()).sum()
}

/// Makes the descriptors that last, so that no test is blamed for them.
pub fn start_reactors() {
    let (_tx, mut rx) = mea_channel::channel::spsc::unbounded().unwrap();
    Task::waiting(rx.recv());
}

pub fn until(mut condition: impl FnMut() -> bool) {
    while !condition() {
        thread::sleep(Duration::from_millis(1));
    }
}

/// A name that is removed when this is dropped
pub struct Scratch(pub String);

impl Scratch {
    pub fn new() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        Self(format!("rust-{}-{}", process::id(), NEXT.fetch_add(1, SeqCst)))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = mea_channel::force_unlink(&self.0);
    }
}

/// A forked process, which keeps what `start` returns until it is killed
pub struct Child(pub libc::pid_t);

impl Child {
    pub fn new<T>(start: impl FnOnce() -> T) -> Self {
        // SAFETY: the only other thread is asleep in epoll_wait, and the child never returns.
        match unsafe { libc::fork() } {
            0 => match panic::catch_unwind(panic::AssertUnwindSafe(start)) {
                Ok(_kept) => loop {
                    thread::park();
                },
                Err(_) => process::abort(),
            },
            pid => Self(pid.try_into().map(|_: u32| pid).expect("cannot fork")),
        }
    }

    pub fn kill(self) {}
}

impl Drop for Child {
    fn drop(&mut self) {
        // SAFETY: it is our child, and has not been waited for.
        unsafe {
            libc::kill(self.0, libc::SIGKILL);
            libc::waitpid(self.0, ptr::null_mut(), 0);
        }
    }
}

/// Runs `action` with that effective uid, in this thread alone.
pub fn as_user<T>(uid: libc::uid_t, action: impl FnOnce() -> T) -> T {
    // SAFETY: it takes no pointer. The C library's wrapper would change every thread.
    let change = |uid: libc::uid_t| unsafe { libc::syscall(libc::SYS_setresuid, 0, uid, 0) };
    assert_eq!(change(uid), 0);
    let result = action();
    assert_eq!(change(0), 0);
    result
}

/// From now on this thread runs on `cpu`, ahead of any ordinary task.
pub fn monopolize(cpu: usize) {
    // SAFETY: zeroes are an empty set, and both pointers outlive the calls.
    unsafe {
        let mut cpus: libc::cpu_set_t = std::mem::zeroed();
        libc::CPU_SET(cpu, &mut cpus);
        assert_eq!(libc::sched_setaffinity(0, std::mem::size_of_val(&cpus), &cpus), 0);
        let priority = libc::sched_param { sched_priority: 1 };
        assert_eq!(libc::sched_setscheduler(0, libc::SCHED_FIFO, &priority), 0);
    }
}

/// A file that becomes readable once something is created in `directory`
pub fn watch_creations(directory: &str) -> fs::File {
    let path = std::ffi::CString::new(directory).unwrap();
    // SAFETY: the path outlives the call, and the descriptor is new and, by the watch, valid.
    unsafe {
        let events = libc::inotify_init1(libc::IN_CLOEXEC);
        assert!(libc::inotify_add_watch(events, path.as_ptr(), libc::IN_CREATE) > 0);
        fs::File::from_raw_fd(events)
    }
}

/// Has a handler without `SA_RESTART` run in the thread.
pub fn interrupt<T>(thread: &JoinHandle<T>) {
    static HANDLED: AtomicBool = AtomicBool::new(false);

    extern "C" fn handler(_: libc::c_int) {
        HANDLED.store(true, SeqCst);
    }

    // SAFETY: the handler only stores to an atomic, and the thread has not been joined.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = handler as extern "C" fn(_) as usize;
        libc::sigaction(libc::SIGUSR1, &action, ptr::null_mut());
        libc::pthread_kill(thread.as_pthread_t(), libc::SIGUSR1);
    }
    until(|| HANDLED.swap(false, SeqCst));
}

pub struct OnPurpose;

/// Drops `held` during a panic.
pub fn panic_with<T>(held: T) {
    let doomed = panic::AssertUnwindSafe(move || {
        let _held = held;
        panic::panic_any(OnPurpose);
    });
    assert!(panic::catch_unwind(doomed).is_err());
}

struct Signal(AtomicBool, Thread);

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        self.0.store(true, SeqCst);
        self.1.unpark();
    }
}

/// A future that is polled by hand, and only after it was woken. So a lost wake-up hangs.
pub struct Task<'a, T> {
    future: Pin<Box<dyn Future<Output = T> + Send + 'a>>,
    signal: Arc<Signal>,
}

impl<'a, T> Task<'a, T> {
    pub fn new(future: impl Future<Output = T> + Send + 'a) -> Self {
        let signal = Arc::new(Signal(AtomicBool::new(true), thread::current()));
        Self { future: Box::pin(future), signal }
    }

    /// Starts a future that has to wait.
    pub fn waiting(future: impl Future<Output = T> + Send + 'a) -> Self {
        let mut task = Self::new(future);
        assert!(task.step().is_pending(), "the future did not wait");
        task
    }

    /// Has another task go on with a future that waits.
    pub fn moved(self) -> Self
    where
        T: 'a,
    {
        Self::waiting(self.future)
    }

    /// Polls it for as long as it is awake.
    pub fn step(&mut self) -> Poll<T> {
        let waker = Waker::from(self.signal.clone());
        while self.signal.0.swap(false, SeqCst) {
            if let Poll::Ready(result) = self.future.as_mut().poll(&mut Context::from_waker(&waker))
            {
                return Poll::Ready(result);
            }
        }
        Poll::Pending
    }

    pub fn await_wake(&self) {
        while !self.signal.0.load(SeqCst) {
            thread::park();
        }
    }

    pub fn finish(mut self) -> T {
        loop {
            self.await_wake();
            if let Poll::Ready(result) = self.step() {
                return result;
            }
        }
    }
}

pub fn run<T>(future: impl Future<Output = T> + Send) -> T {
    Task::new(future).finish()
}
