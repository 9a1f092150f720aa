// SPDX-License-Identifier: MIT

use std::{fmt, io};

/// The result of a call of this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. A call that fails has sent, received and acquired nothing.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    errno: i32,
    detail: Detail,
}

#[derive(Clone, PartialEq, Eq)]
enum Detail {
    None,
    Text(&'static str),
    /// On its way to becoming `RecvError::Lagged`
    Lag(u64),
}

/// What sort of [`Error`] it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A `try_` call would have to wait, the descriptor was inherited with `O_NONBLOCK`, or all
    /// that a send could evict is in flight.
    WouldBlock,
    /// The deadline has passed.
    TimedOut,
    /// Nothing is left to receive, and no sender can come.
    EndOfChannel,
    /// The channel is shut down, or no receiver can come; or nobody could end an object's wait.
    Closed,
    /// A lossless multicast has no receiver just now.
    NoReceivers,
    /// A request has left its queue without a reply.
    NoReply,
    /// Another process has used this oneshot's sender.
    AlreadySent,
    /// A disruptor receiver that this one follows has ended early.
    LeaderGone,
    /// A lock's holder or a barrier's party has died or panicked, or the barrier was broken.
    Abandoned,
    /// A message or value is too long, is empty, or does not fit the buffer.
    BadSize,
    /// A single side is taken, or the endpoint is mapped.
    Busy,
    /// The channel or object is at its `max_bytes`.
    MaxBytesExceeded,
    /// A limit for one user, or for all, is reached.
    QuotaExceeded,
    /// A cell is at another version.
    Stale,
    /// There is no such name.
    NotFound,
    /// The name is taken.
    AlreadyExists,
    /// Removing the name would lose messages, or split an object that is in use.
    NotEmpty,
    /// A permission, a right or a capability is missing.
    PermissionDenied,
    /// An argument, a name or a combination of options is not valid.
    InvalidInput,
    /// The name or descriptor is not what the Rust type says.
    WrongType,
    /// The module is not loaded, is too old, or was built without this kind.
    Unsupported,
    /// Anything else; see [`Error::raw_os_error`].
    Other,
}

impl Error {
    /// Returns what sort of error it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Returns the errno. The end of a channel and a missing reply have none.
    pub fn raw_os_error(&self) -> Option<i32> {
        (self.errno != 0).then_some(self.errno)
    }

    pub(crate) const END: Self =
        Self::new(ErrorKind::EndOfChannel, 0, "nothing is left, and no sender can come");
    pub(crate) const NO_REPLY: Self =
        Self::new(ErrorKind::NoReply, 0, "the request has left the queue without a reply");

    pub(crate) const fn new(kind: ErrorKind, errno: i32, text: &'static str) -> Self {
        Self { kind, errno, detail: Detail::Text(text) }
    }

    pub(crate) const fn invalid(text: &'static str) -> Self {
        Self::new(ErrorKind::InvalidInput, libc::EINVAL, text)
    }

    pub(crate) const fn wrong_type(text: &'static str) -> Self {
        Self::new(ErrorKind::WrongType, libc::EPROTOTYPE, text)
    }

    pub(crate) fn lagged(count: u64) -> Self {
        Self { kind: ErrorKind::Other, errno: libc::EOVERFLOW, detail: Detail::Lag(count) }
    }

    pub(crate) fn lag(&self) -> Option<u64> {
        match self.detail {
            Detail::Lag(count) => Some(count),
            _ => None,
        }
    }

    pub(crate) fn is(&self, errno: i32) -> bool {
        self.errno == errno
    }

    /// Says what `errno` means for the call that failed.
    pub(crate) fn explain(self, errno: i32, text: &'static str) -> Self {
        if self.is(errno) {
            Self::new(self.kind, errno, text)
        } else {
            self
        }
    }

    pub(crate) fn from_io(error: io::Error) -> Self {
        Self::os(error.raw_os_error().unwrap_or(libc::EIO))
    }

    #[cold]
    pub(crate) fn os(errno: i32) -> Self {
        use ErrorKind::*;

        let plain = |kind| Self { kind, errno, detail: Detail::None };
        let (kind, text) = match errno {
            libc::EAGAIN => (WouldBlock, "the call would have to wait"),
            libc::ETIMEDOUT => (TimedOut, "the deadline has passed"),
            libc::EPIPE => (Closed, "shut down, or the other side has gone for good"),
            libc::ENOTCONN => (NoReceivers, "the channel has no receiver just now"),
            libc::EALREADY => (AlreadySent, "the oneshot has had its message"),
            libc::ENOLINK => (LeaderGone, "a receiver that this one follows has ended"),
            libc::EOWNERDEAD => (Abandoned, "abandoned by a holder that died or gave up"),
            libc::EMSGSIZE => (BadSize, "the size does not suit max_size or the buffer"),
            libc::EBUSY => (Busy, "the side is single and taken, or the endpoint is in use"),
            libc::ENOBUFS => (MaxBytesExceeded, "max_bytes would be exceeded"),
            libc::EDQUOT => (QuotaExceeded, "the module's limit for a user is reached"),
            libc::ESTALE => (Stale, "the cell is at another version"),
            libc::ENOTEMPTY => (NotEmpty, "it still has messages or members"),
            libc::EOPNOTSUPP => (Unsupported, "the module was built without this kind"),
            libc::ENOENT => return plain(NotFound),
            libc::EEXIST => return plain(AlreadyExists),
            libc::EPERM | libc::EACCES => return plain(PermissionDenied),
            libc::EINVAL => return plain(InvalidInput),
            _ => return plain(Other),
        };
        Self::new(kind, errno, text)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.detail, self.errno) {
            (Detail::Text(text), 0) => f.write_str(text),
            (Detail::Text(text), errno) => write!(f, "{text} (os error {errno})"),
            (_, errno) => io::Error::from_raw_os_error(errno).fmt(f),
        }
    }
}

/// This is what `unwrap` and a failing `main` print, so it has the sentence too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind)
    }
}

impl std::error::Error for Error {}

/// The result has the matching `io::ErrorKind`, and this error as its inner one.
impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        let kind = match error.raw_os_error() {
            Some(errno) => Self::from_raw_os_error(errno).kind(),
            None => io::ErrorKind::UnexpectedEof,
        };
        Self::new(kind, error)
    }
}
