// SPDX-License-Identifier: MIT
// Each kind and option.
'use strict';

const fs = require('node:fs');
const {
  assert, channel, drain, freshName, keep, mea, openFiles, pending, range, start, test, text,
} = require('./support');

test('every kind delivers a message and then ends', async () => {
  for (const kind of [
    'oneshot', 'spsc', 'mpsc', 'spmc', 'mpmc', 'broadcast-overflow', 'broadcast-backpressure',
    'broadcast-unbounded', 'watch', 'disruptor-single', 'disruptor-multi',
  ]) {
    const [tx, rx] = channel(kind);
    const received = drain(rx);
    assert.equal(await tx.send(kind), 0);
    tx.close();
    assert.deepEqual(await received, [kind]);
    assert.equal(rx.config.kind, kind);
    assert.equal(await rx.recv(), null);
  }
});

test('the check for leaks sees an endpoint and a lock', () => {
  const before = openFiles().length;
  channel('spsc');
  keep(mea.Mutex.create());
  assert.equal(openFiles().length, before + 3);
});

test('any bytes can be sent, and a message keeps its own', async () => {
  const [tx, rx] = channel('spsc', { capacity: 'unbounded' });
  const { buffer } = Uint8Array.of(97, 98, 99, 100);
  await tx.sendBatch(['é', buffer, new DataView(buffer, 1, 2), new Uint16Array(buffer, 2)]);
  const messages = [await rx.recv(), rx.tryRecv(), ...await rx.recvBatch()];
  assert.deepEqual(messages.map(text), ['é', 'abcd', 'bc', 'cd']);
  assert.equal(rx.tryRecv(), undefined);
  assert.equal(rx.config.capacity, 'unbounded');
});

test('a batch is sent whole, beyond the capacity and the limit of one call', async () => {
  const [tx, rx] = channel('spsc', { capacity: 1100 });
  const texts = range(1200).map(String);
  const sending = tx.sendBatch(texts).then(() => tx.close());
  const received = [];
  for (let batch; (batch = await rx.recvBatch({ limit: 1024 }));) received.push(...batch.map(text));
  await sending;
  assert.deepEqual(received, texts);
});

test('long messages arrive among short ones', async () => {
  const [tx, rx] = channel('disruptor-single', { capacity: 4, maxSize: 1 << 21 });
  const sent = [10, 100_000, (1 << 20) + 1, 10].map((size, i) => Buffer.alloc(size, i + 1));
  await tx.sendBatch(sent);
  const received = [];
  while (received.length < sent.length) received.push(...await rx.recvBatch());
  sent.forEach((data, i) => assert.ok(data.equals(received[i].data)));
});

test('a batch that fails tells how far it came', async () => {
  const [tx, rx] = channel('spsc', { maxSize: 2, fixedSize: true });
  await assert.rejects(tx.sendBatch(['ab', 'cd', 'e', 'fg']), { code: 'EMSGSIZE', sent: 2 });
  assert.equal(rx.stat().depth, 2);
});

test('forced sends return what they evict', async () => {
  const [tx, rx] = channel('mpmc', { capacity: 2 });
  assert.equal(tx.forceSend('a'), undefined);
  assert.deepEqual([tx.trySend('b'), tx.trySend('x')], [true, false]);
  assert.deepEqual(tx.forceSend('c'), { count: 1, data: Buffer.from('a'), seq: 0 });
  assert.equal(text(tx.forceSend('d', { drop: 'newest' })), 'c');
  assert.throws(() => keep(tx.clone({ control: false })).forceSend('x'), { code: 'EPERM' });
  tx.shutdown();
  assert.deepEqual(await drain(rx), ['b', 'd']);
});

test('dropOldest, singleSender and a watch', async () => {
  const [tx, rx] = channel('spsc', { capacity: 1, dropOldest: true });
  await tx.sendBatch(['a', 'b']);
  assert.equal((await rx.recv()).seq, 1);

  const [setter, watcher] = channel('watch', { initial: 'first', singleSender: true });
  assert.throws(() => setter.clone(), { code: 'EBUSY' });
  assert.equal(text(await watcher.recv()), 'first');
  assert.equal(watcher.tryRecv(), undefined);
  const next = watcher.recv();
  assert.equal(text(await watcher.peek()), 'first');
  setImmediate(() => setter.trySend('second'));
  for (let i = 0; text(await watcher.peek()) !== 'second'; i++) assert.ok(i < 1000);
  assert.equal(text(await next), 'second');
});

test('two event loops meet on a rendezvous', async () => {
  const [tx, rx] = channel('mpmc', { capacity: 'rendezvous' });
  const first = tx.send('a');
  const rest = tx.sendBatch(['b', 'c']).then(() => tx.close());
  assert.ok(await pending(first));
  assert.deepEqual(await drain(rx), ['a', 'b', 'c']);
  assert.deepEqual(await Promise.all([first, rest]), [0, undefined]);
});

test('lag is reported, and seeking goes back', async () => {
  const [tx, rx] = channel('broadcast-overflow', { capacity: 3 });
  await tx.sendBatch(range(5).map(String));
  const place = ({ seq, lag }) => [seq, lag];
  assert.deepEqual((await rx.recvBatch()).map(place), [[2, 2], [3, 0], [4, 0]]);
  const waiting = rx.recv();
  rx.seek(1);
  assert.deepEqual(place(await waiting), [2, 1]);
  rx.seekLast(1);
  assert.equal(text(await keep(rx.clone()).recv()), '4');
  assert.throws(() => rx.seek(6), { code: 'ERANGE' });
  assert.equal(text(await keep(tx.subscribe({ fromOldest: true })).recv()), '2');
  assert.equal(keep(rx.subscribe()).tryRecv(), undefined);
});

test('a follower trails its leaders, and is told when one ends', async () => {
  const [tx, first] = channel('disruptor-multi', { capacity: 4 });
  const second = keep(first.subscribe());
  const follower = keep(first.follow(second));
  await tx.sendBatch(['a', 'b']);
  const followed = follower.recv();
  await first.recv();
  assert.ok(await pending(followed));
  await second.recv();
  assert.equal(text(await followed), 'a');
  second.close();
  await assert.rejects(follower.recv(), { code: 'ENOLINK' });
});

test('messages carry credentials and their time', async () => {
  const [tx, rx] = channel('mpmc', { credentials: true, timestamps: true });
  const before = Date.now();
  await tx.send('a');
  const { credentials, timeNs } = await rx.recv();
  assert.deepEqual(credentials, { pid: process.pid, uid: process.getuid(), gid: process.getgid() });
  const sent = Number(timeNs / 1_000_000n);
  assert.ok(before - 20 <= sent && sent <= Date.now());
});

test('written lines are messages, and close() reports one that was too long', async () => {
  const [tx, rx] = channel('spsc', { lines: true, capacity: 1, maxSize: 8 });
  const received = drain(rx);
  await Promise.all([tx.write('a\nb\nc'), tx.write('d\nmuch too long\ne\n')]);
  assert.throws(() => tx.close(), { code: 'EMSGSIZE' });
  assert.deepEqual(await received, ['a\n', 'b\n', 'cd\n', 'e\n']);
});

test('a child writes lines, and reads a message in pieces', async () => {
  const [tx, rx] = channel('spsc', { lines: true });
  await start('sh', ['-c', 'printf "ab\\ncd\\nef\\n" >&3'], [tx.fd]).done;
  assert.deepEqual([tx.stream, rx.stream, text(await rx.recv())], [true, false, 'ab\n']);
  rx.stream = true;
  const { output } = await start('sh', ['-c', 'read -r line <&3; echo "$line"'], [rx.fd]).done;
  assert.deepEqual([output, text(await rx.recv())], ['cd\n', 'ef\n']);
});

test('a job returns until it is acknowledged', async () => {
  const [tx, rx] = channel('mpmc', { ack: true });
  await tx.send('job');
  const first = await rx.recv();
  first.nack();
  const other = rx.clone();
  await other.recv();
  other.close();
  const last = await rx.recv();
  assert.deepEqual([last.deliveries, last.handedBack, last.inFlight], [3, 1, true]);
  assert.throws(() => first.ack(), { code: 'ENOENT' });
  assert.equal(rx.stat().inFlight, 1);
  last.ack();
  tx.close();
  assert.equal(await rx.recv(), null);
});

test("answer() serves another language's ask", async () => {
  const name = freshName();
  const rx = keep(keep(mea.create(name, 'mpmc', { ack: true })).receiver());
  const caller = start('/usr/bin/python3', ['-ISc', `
import sys
sys.path.insert(0, '${process.env.MEA_BUILD}/python')
import mea_channel
print(mea_channel.open_sender('${name}').ask(b'question').decode())`]);
  assert.equal((await rx.recv()).answer('result'), true);
  assert.deepEqual(await caller.done, { status: 0, output: 'result\n' });
});

test('calls get their own replies, with attachments both ways', async () => {
  const [tx, rx] = channel('mpmc', { attachments: true, capacity: 1 });
  const [passed, back] = channel('spsc');
  const calls = [tx.call('a', { fds: [passed] }), tx.call('b')];
  const [a, b] = [await rx.recvRequest(), await rx.recvRequest()];
  assert.equal(b.reply('B'), true);
  a.reply('A', { fds: a.fds });
  fs.closeSync(a.fds[0]);
  const replies = await Promise.all(calls);
  assert.deepEqual(replies.map(text), ['A', 'B']);
  await keep(mea.Sender.fromFd(replies[0].fds[0])).send('round trip');
  assert.equal(text(await back.recv()), 'round trip');
});

test('a call fails if it is dropped, and survives being handed back', async () => {
  const [tx, rx] = channel('mpmc', { attachments: true, ack: true });
  const dropped = tx.call('a');
  (await rx.recvRequest()).ack();
  await assert.rejects(dropped, { code: 'ECONNRESET' });

  const served = tx.call('b', { maxReplySize: 2 });
  for await (const request of rx.requests()) if (request.deliveries === 1) break;
  const request = await rx.recvRequest();
  assert.throws(() => request.reply('long'), { code: 'EMSGSIZE' });
  assert.throws(() => request.reply('B', { fds: [rx] }), { code: 'EINVAL' });
  request.reply('B');
  assert.equal(text(await served), 'B');
});

test('a request that returns as its receiver closes keeps no way back open', async () => {
  const [tx, rx] = channel('mpmc', { attachments: true, ack: true });
  const call = tx.call('a');
  const first = rx.clone();
  await first.recvRequest();
  first.close();
  (await rx.recvRequest()).ack();
  await assert.rejects(call, { code: 'ECONNRESET' });
});

test('a reply is refused where it would bear credentials, or has no way back', async () => {
  const [tx, rx] = channel('mpmc', { attachments: true });
  await tx.send('a', { fds: [channel('mpmc', { credentials: true })[0]] });
  await tx.send('b');
  for (const code of ['EPERM', 'ENOMSG']) {
    const request = await rx.recvRequest();
    assert.throws(() => request.reply('x'), { code });
  }
});

test('a named channel can be browsed, resized, drained and removed', async () => {
  const name = freshName();
  const handle = keep(mea.create(name, 'mpmc', { capacity: 1, ack: true, mode: 0o640 }));
  assert.equal(fs.statSync(mea.pathOf(name)).mode & 0o777, 0o640);
  const sending = keep(mea.openSender(name)).sendBatch(range(70).map(String));
  keep(mea.openHandle(name)).resize({ capacity: 70 });
  await sending;
  assert.throws(() => mea.unlink(name), { code: 'ENOTEMPTY', path: name });

  const rx = keep(mea.openReceiver(name));
  const job = await rx.recv();
  const copies = [...keep(mea.openViewer(name)).browse()];
  assert.deepEqual(copies.map(text), range(70).map(String));
  assert.deepEqual(copies.slice(0, 2).map((copy) => copy.holderPid), [process.pid, 0]);
  assert.deepEqual([...rx.browse(69)].map(text), ['69']);
  const { depth, inFlight, named, config } = mea.stat(name);
  assert.deepEqual([depth, inFlight, named, config.capacity, config.ack], [69, 1, true, 70, true]);

  const drained = handle.drained();
  handle.shutdown();
  for (const message of await rx.recvBatch({ limit: 69 })) message.ack();
  assert.ok(await pending(drained));
  job.ack();
  await drained;
  mea.unlink(name);
  assert.throws(() => mea.openSender(name), { code: 'ENOENT', errno: -2, syscall: 'open' });
});

test('a backlog is not lost without a word', async (t) => {
  const [tx, rx] = channel('mpmc');
  await tx.send('a');
  assert.equal(rx.leave(), 1);
  await assert.rejects(tx.send('b'), { code: 'EPIPE', errno: -32 });

  const name = freshName();
  const handle = keep(mea.create(name, 'mpmc'));
  const first = handle.receiver();
  await keep(handle.sender()).send('a');
  mea.unlink(name);
  const last = first.clone();
  first.close();
  const { mock } = t.mock.method(process, 'emitWarning', () => {});
  last.close();
  assert.equal(mock.calls[0].arguments[1].code, 'MEA_BACKLOG_LOST');
});

test('all who watch are told when a peer comes', async () => {
  const [tx, rx] = channel('mpmc');
  keep(rx.clone());
  await tx.peersChanged();
  const watchers = [tx.peersChanged(), tx.peersChanged()];
  assert.ok(await pending(Promise.race(watchers)));
  keep(rx.clone());
  tx.stat();
  assert.deepEqual((await Promise.all(watchers)).map((stat) => stat.receivers), [3, 3]);
});
