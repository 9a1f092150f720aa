// SPDX-License-Identifier: MIT

package mea

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestEveryKindDeliversAndEnds(tt *testing.T) {
	t := begin(tt)
	kinds := must(ModuleInfo()).Kinds
	t.equal(len(kinds), len(kindNames))
	for _, kind := range kinds {
		tx, rx := t.channel(Config{Kind: kind})
		t.equal(must(tx.Stat()).Config.Kind, kind)
		t.equal(errorOf(rx.TryRecv()), ErrWouldBlock)
		t.send(tx, kind.String())
		t.ok(tx.Close())
		t.equal(string(must(rx.Peek(t.ctx)).Data), kind.String())
		t.expect(rx, kind.String())
		t.equal(errorOf(rx.Recv(t.ctx)), io.EOF)
		t.equal(rx.RecvInto(t.ctx, &Message{}), io.EOF)
	}
}

func TestConfigComesBackFromStat(tt *testing.T) {
	t := begin(tt)
	for _, config := range []Config{
		{Kind: MPSC, Capacity: 3, FixedSize: true, DropOldest: true, Ack: true, Timestamps: true},
		{Kind: MPMC, Capacity: Unbounded, Lines: true, Attachments: true},
		{Kind: SPSC, Capacity: Rendezvous, Credentials: true},
		{Kind: Watch, Capacity: 1, SingleSender: true},
	} {
		config.MaxSize, config.MaxBytes = 100, 5000
		tx, _ := t.channel(config)
		t.equal(must(tx.Stat()).Config, config)
	}
}

func TestBadConfigNamesItsField(tt *testing.T) {
	t := begin(tt)
	for words, config := range map[string]Config{
		"no kind 99":    {Kind: 99},
		"that Capacity": {Kind: DisruptorMulti, Capacity: 3},
		"Capacity":      {Capacity: -3},
		"MaxSize":       {MaxSize: -1},
		"MaxBytes":      {MaxBytes: 10},
		"have Ack":      {Capacity: Rendezvous, Ack: true, Credentials: true},
		"Initial":       {Initial: []byte("a")},
	} {
		_, _, err := New(config)
		t.is(err, ErrBadConfig, syscall.EINVAL)
		t.equal(strings.Contains(err.Error(), words), true)
	}
	t.equal(errorOf(Create("once", Config{Kind: Oneshot})).Error(),
		"mea: create once: bad configuration: this oneshot cannot have a name")
}

func TestSendErrorsKeepTheirErrno(tt *testing.T) {
	t := begin(tt)
	tx, rx := t.channel(Config{Capacity: 1, MaxSize: 2})
	t.is(tx.Send(t.ctx, nil), ErrSize, syscall.EMSGSIZE)
	t.is(tx.Send(t.ctx, []byte("abc")), ErrSize)
	t.send(tx, "a")
	t.equal(tx.TrySend([]byte("b")), ErrWouldBlock)
	t.is(own(t, must(tx.CloneWithoutControl())).Shutdown(), fs.ErrPermission)
	t.ok(rx.Close())
	t.ok(tx.SetStream(true)) // as on an inherited sender, where write raises SIGPIPE
	err := tx.Send(t.ctx, []byte("b"))
	t.is(err, ErrDisconnected, syscall.EPIPE)
	var failed *Error
	t.equal(errors.As(err, &failed) && failed.Op == "send", true)

	tx, _ = t.channel(Config{Kind: Oneshot})
	t.send(tx, "a")
	t.is(tx.TrySend([]byte("b")), ErrAlreadySent)
	tx, rx = t.channel(Config{Kind: BroadcastBackpressure})
	t.ok(rx.Close())
	t.is(tx.TrySend([]byte("a")), ErrNoReceivers)
	tx, _ = t.channel(Config{Capacity: Unbounded, MaxSize: 8, MaxBytes: 30})
	t.send(tx, "a")
	t.is(tx.TrySend([]byte("b")), ErrMaxBytes)
}

func TestMessagesOfEverySize(tt *testing.T) {
	t := begin(tt)
	tx, rx := t.channel(Config{MaxSize: 1 << 20})
	var into Message
	for _, size := range []int{1, 4097, 9, landingBytes + 1, 1 << 20} {
		data := bytes.Repeat([]byte{byte(size >> 4), 1}, size)[:size]
		t.equal(must(tx.SendBatch(t.ctx, [][]byte{data, data, data})), 3)
		t.ok(rx.RecvInto(t.ctx, &into))
		for _, m := range []Message{into, must(rx.RecvBatch(t.ctx, 1))[0], must(rx.TryRecv())} {
			t.equal(bytes.Equal(m.Data, data), true)
		}
	}
}

func TestSendAndRecvIntoAllocateNothing(tt *testing.T) {
	t := begin(tt)
	tx, rx := t.channel(Config{})
	var m Message
	t.equal(testing.AllocsPerRun(20, func() {
		var onStack [64]byte
		if tx.Send(t.ctx, onStack[:]) != nil || rx.RecvInto(t.ctx, &m) != nil {
			t.Fail()
		}
	}), 0.0)
}

func atDepth(depth int, call func()) {
	if depth == 0 {
		call()
		return
	}
	atDepth(depth-1, call)
	runtime.KeepAlive(depth)
}

// At some depth, the stack runs out in each function on the way to the kernel.
func TestBuffersOnAStackThatMoves(tt *testing.T) {
	t := begin(tt)
	tx, rx := t.channel(Config{Timestamps: true})
	plainTx, plainRx := t.channel(Config{})
	for depth := 0; depth < 300; depth++ {
		t.ok(<-background(func() (err error) {
			atDepth(depth, func() {
				data := [4]byte{1, 2, 3, byte(depth)}
				_ = plainTx.Send(t.ctx, data[:])
				seq, _ := tx.SendMessage(t.ctx, data[:])
				var a, b Message
				_, _ = rx.RecvInto(t.ctx, &a), plainRx.RecvInto(t.ctx, &b)
				if seq != uint64(depth) || a.Seq != seq || a.Time.IsZero() ||
					!bytes.Equal(a.Data, data[:]) || !bytes.Equal(b.Data, data[:]) {
					err = fmt.Errorf("at depth %d: %d, %v, %v", depth, seq, a, b)
				}
			})
			return err
		}))
	}
}

func TestBatchesKeepOrderAndAreAcknowledged(tt *testing.T) {
	t := begin(tt)
	tx, rx := t.channel(Config{Capacity: 1100, Ack: true})
	var texts [][]byte
	for i := 0; i < 1200; i++ {
		texts = append(texts, bytes.Repeat([]byte{byte(i)}, 1+i%400))
	}
	sent := t.waiting(func() error { return errorOf(tx.SendBatch(t.ctx, texts)) })
	var got []Message
	for _, upTo := range []int{1100, 1200} {
		from := len(got)
		for len(got) < upTo {
			got = append(got, must(rx.RecvBatch(t.ctx, 5000))...)
		}
		t.ok(rx.Ack(got[from:]...))
	}
	t.ok(<-sent)
	for i, m := range got {
		t.equal(m.Seq == uint64(i) && bytes.Equal(m.Data, texts[i]), true)
	}
	t.equal(must(rx.Stat()).InFlight, uint64(0))

	n, err := tx.SendBatch(t.ctx, [][]byte{{1}, {}, {3}})
	t.is(err, ErrSize)
	t.equal(n, 1)
	t.is(errorOf(rx.RecvBatch(t.ctx, 0)), syscall.EINVAL)
}

func TestNackAndWrongAcks(tt *testing.T) {
	t := begin(tt)
	tx, rx := t.channel(Config{Ack: true})
	otherTx, otherRx := t.channel(Config{Ack: true})
	t.send(tx, "a")
	t.send(otherTx, "b")
	peeked := must(rx.Peek(t.ctx))
	handedBack := t.expect(rx, "a")
	t.ok(rx.Nack(handedBack))
	var job Message
	t.ok(rx.RecvInto(t.ctx, &job))
	t.equal([]int{job.Deliveries, job.HandedBack}, []int{2, 1})
	for _, sameNumber := range []Message{{}, peeked, handedBack, t.expect(otherRx, "b")} {
		t.is(rx.Nack(sameNumber), ErrNotInFlight)
		t.is(rx.Ack(sameNumber), ErrNotInFlight)
		t.is(errorOf(rx.Answer(sameNumber, []byte("c"))), ErrNotInFlight)
	}
	t.ok(tx.Close())
	end := t.waiting(func() error { return errorOf(rx.Recv(t.ctx)) })
	t.is(rx.Ack(job, job), ErrNotInFlight)
	t.equal(<-end, io.EOF)
}

func TestForcedSends(tt *testing.T) {
	t := begin(tt)
	tx, rx := t.channel(Config{Capacity: 2})
	t.send(tx, "the oldest")
	t.equal(must(tx.ForceSend([]byte("b"), EvictOldest)), Eviction{})
	t.equal(must(tx.ForceSend([]byte("c"), EvictOldest)), Eviction{1, []byte("the oldest"), 0})
	t.equal(must(tx.ForceSend([]byte("dd"), EvictNewest)), Eviction{1, []byte("c"), 2})
	t.is(errorOf(tx.ForceSend(nil, EvictOldest)), ErrSize)
	t.is(errorOf(tx.ForceSend([]byte("e"), 0)), syscall.EINVAL)
	t.expect(rx, "b", "dd")
}

func TestLagIsReportedByEveryReceive(tt *testing.T) {
	t := begin(tt)
	tx, rx := t.channel(Config{Kind: BroadcastOverflow, Capacity: 2})
	t.send(tx, "a", "b", "c", "d", "e")
	for _, receive := range []func() error{
		func() error { return errorOf(rx.Recv(t.ctx)) },
		func() error { return errorOf(rx.RecvBatch(t.ctx, 9)) },
		func() error { return rx.RecvInto(t.ctx, &Message{Data: make([]byte, 9)}) },
	} {
		var lag *LagError
		t.equal(errors.As(receive(), &lag) && lag.Missed == 3, true)
		t.expect(rx, "d", "e")
		t.ok(rx.SeekTo(0))
	}
	t.ok(rx.SetSkipLag(true))
	t.equal(t.expect(rx, "d").Lag, uint64(3))
	t.ok(rx.SeekLast(1))
	t.expect(rx, "e")
	t.is(rx.SeekTo(6), syscall.ERANGE)
	t.expect(own(t, must(tx.SubscribeFromOldest())), "d")
	t.equal(errorOf(own(t, must(rx.Subscribe())).TryRecv()), ErrWouldBlock)
}

func TestWatchHasTheLatest(tt *testing.T) {
	t := begin(tt)
	tx, rx := t.channel(Config{Kind: Watch, Initial: []byte("first")})
	t.expect(rx, "first")
	t.send(tx, "b", "c")
	t.expect(rx, "c")
	t.equal(string(must(rx.Peek(t.ctx)).Data), "c")
}

func TestCredentialsAndTimestamps(tt *testing.T) {
	t := begin(tt)
	tx, rx := t.channel(Config{Credentials: true, Timestamps: true})
	t.send(tx, "a")
	m := t.expect(rx, "a")
	t.equal(*m.From, Credentials{os.Getpid(), uint32(os.Getuid()), uint32(os.Getgid())})
	t.equal(time.Since(m.Time).Abs() < patience, true)
	tx, rx = t.channel(Config{})
	t.send(tx, "a")
	t.equal(t.expect(rx, "a"), Message{Data: []byte("a")})
}

func TestFollowerComesAfterItsLeaders(tt *testing.T) {
	t := begin(tt)
	tx, first := t.channel(Config{Kind: DisruptorSingle, Capacity: 4})
	second := own(t, must(first.Clone()))
	last := own(t, must(first.Follow(second)))
	t.send(tx, "a", "b")
	t.expect(first, "a", "b")
	got := t.waiting(func() error { return errorOf(last.Recv(t.ctx)) })
	t.expect(second, "a")
	t.ok(<-got)
	t.ok(second.Close())
	t.is(errorOf(last.Recv(t.ctx)), ErrLeaderGone)
	t.is(errorOf(first.Follow(second)), ErrClosed)
}

func TestBrowseResizeAndLeave(tt *testing.T) {
	t := begin(tt)
	tx, rx := t.channel(Config{Capacity: 2, Ack: true})
	t.send(tx, "a", "b")
	sent := t.waiting(func() error { return tx.Send(t.ctx, []byte("c")) })
	t.ok(tx.Resize(3, 0))
	t.ok(<-sent)
	t.expect(rx, "a")
	t.equal(must(rx.Browse(0, 2)), []Message{
		{Data: []byte("a"), Deliveries: 1, InFlight: true, HolderPID: os.Getpid()},
		{Data: []byte("b"), Seq: 1, Deliveries: 1},
	})
	t.equal(len(must(rx.Browse(3, 2))), 0)
	t.equal(must(rx.Leave()), 3)
	t.is(tx.TrySend([]byte("d")), ErrDisconnected)
}

func TestLineWriter(tt *testing.T) {
	t := begin(tt)
	tx, rx := t.channel(Config{MaxSize: 8, Lines: true})
	w := tx.LineWriter(t.ctx)
	t.ok(errorOf(io.WriteString(w, "a\nb")))
	t.ok(errorOf(io.WriteString(w, "c\nmuch ")))
	t.is(errorOf(io.WriteString(w, "too ")), ErrSize)
	t.ok(errorOf(io.WriteString(w, "long\n1234567\nend")))
	t.is(w.Close(), ErrSize)
	t.is(errorOf(io.WriteString(w, "late\n")), ErrClosed)
	t.send(tx, "not\ncut")
	t.expect(rx, "a\n", "bc\n", "1234567\n", "end", "not\ncut")
}
