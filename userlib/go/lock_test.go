// SPDX-License-Identifier: MIT

package mea

import (
	"context"
	"runtime"
	"syscall"
	"testing"
)

func TestMutexExcludesUnderCancellation(tt *testing.T) {
	t := begin(tt)
	t.disturb()
	persist, mutex := t.impatient(), own(t, must(NewMutex()))
	count, rounds := 0, scale(40)
	var results []<-chan error
	for i := 0; i < 5; i++ {
		results = append(results, background(func() (err error) {
			for i := 0; i < rounds && err == nil; i++ {
				if err = persist(func(ctx context.Context) error { return errorOf(mutex.Lock(ctx)) }); err == nil {
					before := count
					runtime.Gosched()
					count = before + 1
					err = mutex.Unlock()
				}
			}
			return err
		}))
	}
	for _, result := range results {
		t.ok(<-result)
	}
	stat := must(mutex.Stat())
	t.equal([]any{count, stat.Held, stat.Waiters, stat.Abandonments}, []any{5 * rounds, 0, 0, uint64(0)})
}

func TestGrantThatMeetsACancellationGoesBack(tt *testing.T) {
	t := begin(tt)
	semaphore := own(t, must(NewSemaphore(0)))
	for _, call := range []func(context.Context, int) error{semaphore.Acquire, semaphore.Consume} {
		ctx, cancel := context.WithCancel(t.ctx)
		result := t.waiting(func() error { return call(ctx, 2) })
		t.tooLate(cancel, func() { t.ok(semaphore.Add(2)) })
		t.equal(<-result, context.Canceled)
		t.equal(must(semaphore.RemoveFree(9)), 2)
	}
}

func TestCancelledWaiterKeepsTheWarning(tt *testing.T) {
	t := begin(tt)
	name := t.name()
	first := must(CreateRWMutex(name, 0))
	must(first.Lock(t.ctx))
	t.ok(first.Close())
	lock := own(t, must(OpenRWMutex(name)))
	t.is(Unlink(name), ErrNotEmpty)
	t.equal(must(lock.RLock(t.ctx)), Grant{Abandoned: true})
	ctx, cancel := context.WithCancel(t.ctx)
	result := t.waiting(func() error { return errorOf(lock.Lock(ctx)) })
	t.tooLate(cancel, func() { t.ok(lock.RUnlock()) })
	t.equal(<-result, context.Canceled)
	t.equal(must(lock.TryLock()), Grant{Abandoned: true})
}

func TestAbandonWarnsTheNextHolder(tt *testing.T) {
	t := begin(tt)
	mutex := own(t, must(NewMutex()))
	t.is(mutex.Abandon(), ErrNotHeld)
	must(mutex.Lock(t.ctx))
	var grant Grant
	next := t.waiting(func() (err error) {
		grant, err = mutex.Lock(t.ctx)
		return err
	})
	t.ok(mutex.Abandon())
	t.ok(<-next)
	t.equal(grant, Grant{Abandoned: true})
}

func TestReadersAndWritersShareOneLine(tt *testing.T) {
	t := begin(tt)
	lock := own(t, must(NewRWMutex(2)))
	must(lock.RLock(t.ctx))
	writer := t.waiting(func() error { return errorOf(lock.Lock(t.ctx)) })
	reader := t.waiting(func() error { return errorOf(lock.RLock(t.ctx)) })
	line := must(lock.Stat()).WaiterList
	t.equal([]bool{line[0].Shared, line[1].Shared}, []bool{false, true})
	t.is(lock.Downgrade(), ErrNotHeld)
	t.is(lock.Unlock(), ErrNotHeld)
	t.ok(lock.RUnlock())
	t.ok(<-writer)
	t.is(lock.RUnlock(), ErrNotHeld)
	t.equal(must(lock.Stat()).Exclusive, true)
	t.ok(lock.Downgrade())
	t.ok(<-reader)
	t.equal(errorOf(lock.TryRLock()), ErrWouldBlock)
}

func TestSemaphoreCounts(tt *testing.T) {
	t := begin(tt)
	semaphore := own(t, must(CreateSemaphore(t.name(), 3)))
	t.ok(semaphore.TryAcquire(2))
	t.equal(semaphore.TryAcquire(2), ErrWouldBlock)
	t.is(semaphore.Release(3), ErrNotHeld, syscall.EPERM)
	t.ok(semaphore.Remove(2))
	t.equal(must(semaphore.Stat()).Shortfall, uint64(1))
	t.ok(semaphore.SetPermits(5))
	t.ok(semaphore.TryConsume(1))
	t.ok(semaphore.Release(1))
	stat := must(semaphore.Stat())
	t.equal([]int{stat.Permits, stat.Available, stat.Held}, []int{4, 3, 1})
	for _, err := range []error{semaphore.Acquire(t.ctx, -1), semaphore.Add(-1), errorOf(NewSemaphore(-1))} {
		t.is(err, syscall.EINVAL)
	}
}
