// SPDX-License-Identifier: MIT
//! What the objects of [`sync`](crate::sync), [`coordination`](crate::coordination) and
//! [`atomic`](crate::atomic) have in common.
//!
//! Each is `Clone`, `Send` and `Sync`; a clone shares the descriptor. Each guard keeps its object
//! open, so it is `'static`, and can move to another thread or task. What a guard stands for
//! belongs to the process, and returns when that dies.

mod hold;
mod member;
mod stat;

pub(crate) use hold::{Hold, Request};
pub(crate) use member::{Member, Outcome};
pub use stat::{Party, Stat};

use crate::{abi, sys};

/// What a member of an object may do. Looking at [`Stat`] and giving back need no right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rights {
    /// Wait, and get values. It takes permission to read the node.
    Observe,
    /// Wait, acquire, count down, join and store. It takes permission to write the node.
    TakePart,
    /// Both.
    ObserveAndTakePart,
    /// Also control: change permits, reset, forget and signal. It is for the node's owner.
    All,
}

impl Rights {
    pub(crate) fn bits(self) -> u32 {
        match self {
            Self::Observe => abi::RIGHT_OBSERVE,
            Self::TakePart => abi::RIGHT_TAKE_PART,
            Self::ObserveAndTakePart => abi::RIGHT_OBSERVE | abi::RIGHT_TAKE_PART,
            Self::All => abi::RIGHTS_ALL,
        }
    }
}

/// The limits of an object that stores values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Limits {
    max_size: u32,
    max_bytes: u64,
}

impl Limits {
    /// Sets the longest value. The default is 64 KiB.
    pub fn max_size(self, bytes: usize) -> Self {
        Self { max_size: sys::narrow(bytes), ..self }
    }

    /// Sets the most that all keys, values and waits may occupy. The default is 64 MiB.
    pub fn max_bytes(self, bytes: u64) -> Self {
        Self { max_bytes: bytes, ..self }
    }

    pub(crate) fn config(self, kind: u32, count: u32) -> abi::ObjectConfig {
        let Self { max_size, max_bytes } = self;
        abi::ObjectConfig { kind, count, max_size, max_bytes, ..abi::ObjectConfig::ZERO }
    }
}

/// Defines an object's type, and the ways to get one. `$limits` and `$count` use the arguments.
macro_rules! object {
    (
        $(#[$doc:meta])*
        $name:ident: $kind:ident, new($($arg:ident: $type:ty),*) => $count:expr $(, $limits:expr)?
    ) => {
        $(#[$doc])*
        #[derive(Clone, Debug)]
        pub struct $name(pub(crate) std::sync::Arc<$crate::object::Member>);

        descriptor!($name, 0);

        impl $name {
            fn config($($arg: $type),*) -> $crate::abi::ObjectConfig {
                record!(@first $($limits,)? $crate::object::Limits::default(),)
                    .config($crate::abi::$kind, $count)
            }

            /// Creates an anonymous one, which other processes get as a descriptor.
            pub fn new($($arg: $type),*) -> $crate::Result<Self> {
                $crate::object::Member::create(Self::config($($arg),*), None).map(Self)
            }

            /// Creates a named one, which lasts until it is [unlinked](crate::unlink).
            pub fn create(name: impl Into<$crate::Name> $(, $arg: $type)*) -> $crate::Result<Self> {
                let config = Self::config($($arg),*);
                $crate::object::Member::create(config, Some(&name.into())).map(Self)
            }

            /// Opens a name, and first creates it if there is none.
            pub fn open_or_create(
                name: impl Into<$crate::Name>
                $(, $arg: $type)*
            ) -> $crate::Result<Self> {
                let config = Self::config($($arg),*);
                $crate::object::Member::open_or_create(config, &name.into()).map(Self)
            }

            /// Opens a bare name or a path, to observe and take part, and as its owner to control.
            pub fn open(name: &str) -> $crate::Result<Self> {
                $crate::object::Member::open($crate::abi::$kind, name, 0).map(Self)
            }

            /// Opens a name with at least these rights, and needs only their permissions.
            pub fn open_with(name: &str, rights: $crate::object::Rights) -> $crate::Result<Self> {
                let (kind, rights) = ($crate::abi::$kind, rights.bits());
                $crate::object::Member::open_to_stand_by(kind, name, rights).map(Self)
            }

            /// Takes over an inherited descriptor, and checks its kind.
            pub fn from_fd(fd: std::os::unix::io::OwnedFd) -> $crate::Result<Self> {
                $crate::object::Member::adopt($crate::abi::$kind, 0, fd).map(Self)
            }

            /// Returns a new descriptor with at most these rights, to give to another process.
            pub fn share(
                &self,
                rights: $crate::object::Rights,
            ) -> $crate::Result<std::os::unix::io::OwnedFd> {
                let drop = $crate::abi::RIGHTS_ALL & !rights.bits();
                $crate::sys::object::clone(self.0.fd(), drop)
            }

            /// Returns its figures.
            pub fn stat(&self) -> $crate::Result<$crate::object::Stat> {
                self.0.stat()
            }

            /// Returns up to 64 of the processes that hold something of it.
            pub fn holders(&self) -> $crate::Result<Vec<$crate::object::Party>> {
                self.0.holders()
            }

            /// Returns up to 64 of its waits, oldest first.
            pub fn waiters(&self) -> $crate::Result<Vec<$crate::object::Party>> {
                self.0.waiters()
            }
        }
    };
}

/// Defines the calls that change how many permits there are.
macro_rules! permits {
    ($name:ident) => {
        impl $name {
            /// Adds permits. It needs control.
            pub fn add_permits(&self, count: u32) -> $crate::Result<()> {
                self.0.command($crate::abi::IOC_ADD, count).map(drop)
            }

            /// Removes permits. Holders keep theirs, and what is not free is repaid before any
            /// waiter is served. It needs control.
            pub fn remove_permits(&self, count: u32) -> $crate::Result<()> {
                self.0.command($crate::abi::IOC_REMOVE, count).map(drop)
            }

            /// Removes up to `count` free permits, and returns how many. It needs control.
            pub fn remove_free_permits(&self, count: u32) -> $crate::Result<u32> {
                self.0.command($crate::abi::IOC_REMOVE_FREE, count)
            }

            /// Adds or removes as many permits as leave `count` in all. It needs control.
            pub fn set_permits(&self, count: u32) -> $crate::Result<()> {
                self.0.command($crate::abi::IOC_SET_PERMITS, count).map(drop)
            }
        }
    };
}

/// Defines the four forms of a wait that returns nothing.
macro_rules! waits {
    (
        $(#[$doc:meta])*
        $name:ident / $attempt:ident / $blocking:ident / $timeout:ident, $request:ident
    ) => {
        forms! {
            $(#[$doc])*
            fn $name / $attempt / $blocking / $timeout (self: &Self) -> $crate::Result<()> {
                thread(wait) => self.0.wait($crate::abi::$request, wait).map(drop),
                task => self.0.wait_async($crate::abi::$request).await.map(drop),
            }
        }
    };
}

/// Defines the type of a wait group's or a shutdown's participants, and `join`.
macro_rules! participant {
    ($(#[$doc:meta])* $name:ident of $object:ident: $kind:ident) => {
        $(#[$doc])*
        ///
        /// It counts until it is dropped and each descriptor of it is closed, in whatever process.
        /// So a child that inherits one keeps it, and a whole tree of processes can be waited for.
        #[derive(Clone, Debug)]
        #[must_use = "it takes part only until it is dropped"]
        pub struct $name(std::sync::Arc<$crate::object::Member>);

        descriptor!($name, 0);

        impl $object {
            /// Returns a new participant.
            pub fn join(&self) -> $crate::Result<$name> {
                Ok($name(self.0.derive($crate::sys::object::join)?.into()))
            }
        }

        impl $name {
            /// Joins by name. It takes permission to write the node.
            pub fn open(name: &str) -> $crate::Result<Self> {
                let right = $crate::abi::RIGHT_TAKE_PART;
                $crate::object::Member::open($crate::abi::$kind, name, right).map(Self)
            }

            /// Takes over an inherited descriptor, and checks that it is a participant.
            pub fn from_fd(fd: std::os::unix::io::OwnedFd) -> $crate::Result<Self> {
                let member = $crate::object::Member::adopt($crate::abi::$kind, 0, fd)?;
                let other = $crate::Error::wrong_type("the descriptor is no participant");
                member.stat()?.participant.then(|| Self(member)).ok_or(other)
            }

            /// Turns it into a descriptor, for example to become a child's `Stdio`.
            pub fn into_fd(self) -> $crate::Result<std::os::unix::io::OwnedFd> {
                self.0.source.duplicate()
            }
        }
    };
}
