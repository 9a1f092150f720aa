// SPDX-License-Identifier: MIT

package mea

import (
	"context"
	"os"
	"unsafe"

	"example.org/mea/internal/abi"
)

// exclusive is what a mutex and the write lock of an rwlock have in common.
type exclusive struct{ object }

// Lock waits for the lock, in order of arrival. If it fails, nothing is held.
func (e exclusive) Lock(ctx context.Context) (Grant, error) { return e.acquire(ctx, "lock", 0, 1) }

// TryLock is Lock that fails with [ErrWouldBlock] rather than wait.
func (e exclusive) TryLock() (Grant, error) { return e.tryAcquire("lock", 0, 1) }

// Unlock frees the lock, and declares the data that it guards sound. So do not
// defer it where a panic could leave the data half changed.
func (e exclusive) Unlock() error { return e.giveBack("unlock", abi.IOC_RELEASE, 1) }

// Abandon frees the lock as the death of the process would, so that the next
// holder is warned. It is for a holder that cannot leave the data sound.
func (e exclusive) Abandon() error { return e.giveBack("abandon", abi.IOC_ABANDON, 0) }

// Mutex lets in one goroutine of one process at a time. Any goroutine of that
// process can unlock it. It is not recursive, and its zero value is of no use.
type Mutex struct{ exclusive }

func asMutex(o object, err error) (*Mutex, error) {
	if err != nil {
		return nil, err
	}
	return &Mutex{exclusive{o}}, nil
}

// NewMutex creates an anonymous mutex, which a child can get through File.
func NewMutex() (*Mutex, error) { return asMutex(newObject(abi.OBJECT_MUTEX, 0, "", node{})) }

// CreateMutex creates a named mutex, which lasts until [Unlink].
func CreateMutex(name string, options ...NodeOption) (*Mutex, error) {
	return asMutex(createObject(abi.OBJECT_MUTEX, 0, name, options))
}

// OpenMutex opens a named mutex. It needs permission to write the node.
func OpenMutex(name string) (*Mutex, error) { return asMutex(openObject(abi.OBJECT_MUTEX, name)) }

// MutexFromFile returns the mutex that f is. Closing one does not close the other.
func MutexFromFile(f *os.File) (*Mutex, error) { return asMutex(inheritObject(abi.OBJECT_MUTEX, f)) }

// RWMutex lets in many readers or one writer. They share one line, so a writer
// that waits holds up later readers. Its zero value is of no use.
type RWMutex struct{ exclusive }

func asRWMutex(o object, err error) (*RWMutex, error) {
	if err != nil {
		return nil, err
	}
	return &RWMutex{exclusive{o}}, nil
}

// NewRWMutex creates an anonymous rwlock. A maxReaders of 0 is no limit.
func NewRWMutex(maxReaders int) (*RWMutex, error) {
	return asRWMutex(newObject(abi.OBJECT_RWLOCK, maxReaders, "", node{}))
}

// CreateRWMutex creates a named rwlock, which lasts until [Unlink].
func CreateRWMutex(name string, maxReaders int, options ...NodeOption) (*RWMutex, error) {
	return asRWMutex(createObject(abi.OBJECT_RWLOCK, maxReaders, name, options))
}

// OpenRWMutex opens a named rwlock. Even a reader needs permission to write the node.
func OpenRWMutex(name string) (*RWMutex, error) {
	return asRWMutex(openObject(abi.OBJECT_RWLOCK, name))
}

// RWMutexFromFile returns the rwlock that f is. Closing one does not close the other.
func RWMutexFromFile(f *os.File) (*RWMutex, error) {
	return asRWMutex(inheritObject(abi.OBJECT_RWLOCK, f))
}

// RLock waits for a read lock. If it fails, nothing is held.
func (m *RWMutex) RLock(ctx context.Context) (Grant, error) {
	return m.acquire(ctx, "lock", abi.ACQUIRE_SHARED, 1)
}

// TryRLock is RLock that fails with [ErrWouldBlock] rather than wait.
func (m *RWMutex) TryRLock() (Grant, error) { return m.tryAcquire("lock", abi.ACQUIRE_SHARED, 1) }

// RUnlock frees one read lock.
func (m *RWMutex) RUnlock() error { return m.release(false) }

// Unlock frees the write lock, and declares the data that it guards sound. So do
// not defer it where a panic could leave the data half changed.
func (m RWMutex) Unlock() error { return m.release(true) }

// release checks the mode, since the module frees whichever lock the process has.
func (m RWMutex) release(write bool) error {
	var stat abi.ObjectStat
	if _, err := m.control("unlock", abi.IOC_OBJECT_STAT, unsafe.Pointer(&stat)); err != nil {
		return err
	}
	if written := stat.State&abi.OBJECT_STATE_EXCLUSIVE != 0; written != write {
		return m.use("unlock", func() error { return ErrNotHeld })
	}
	return m.exclusive.Unlock()
}

// Downgrade turns the write lock into a read lock with no gap. Like Unlock, it
// declares the data sound.
func (m *RWMutex) Downgrade() error { return m.giveBack("downgrade", abi.IOC_DOWNGRADE, 0) }
