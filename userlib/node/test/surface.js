// SPDX-License-Identifier: MIT
// What the package exports, and what it says to wrong arguments.
'use strict';

const fs = require('node:fs');
const { assert, channel, freshName, keep, mea, test } = require('./support');
const addon = require('../lib/addon');

/** Its own and its inherited names, but not those that every object or function has */
function namesOf(value) {
  const names = new Set();
  for (let at = value; at && at !== Object.prototype; at = Object.getPrototypeOf(at)) {
    if (at !== Function.prototype) Object.getOwnPropertyNames(at).forEach((name) => names.add(name));
  }
  return [...names].filter((name) => !['constructor', 'prototype', 'length', 'name'].includes(name));
}

const RESOURCE = 'close closed detach fd hasRef ref stat unref';
const CONTENTS = 'credentials data deliveries handedBack inFlight lag seq timeNs';

test('the names that have been released stay', async () => {
  const [tx, rx] = channel('mpmc', { attachments: true });
  await tx.sendBatch(['a', 'b']);
  const lock = keep(mea.RwLock.create());
  for (const [value, names] of [
    [mea, `Handle Mutex Receiver RwLock Semaphore Sender channel create info openHandle openReceiver
      openSender openViewer pathOf stat unlink version`],
    ...[mea.Sender, mea.Receiver, mea.Handle].map((type) => [type, 'fromFd']),
    ...[mea.Mutex, mea.RwLock, mea.Semaphore].map((type) => [type, 'create fromFd open']),
    [tx, `${RESOURCE} call clone config forceSend peersChanged resize send sendBatch shutdown stream
      subscribe trySend write`],
    [rx, `${RESOURCE} browse clone config follow leave messages peek peersChanged perProcess recv
      recvBatch recvRequest requests seek seekLast stream subscribe tryRecv`],
    [mea.Handle.prototype, `${RESOURCE} browse config drained receiver resize sender shutdown`],
    [mea.Mutex.prototype, `${RESOURCE} lock tryLock`],
    [lock, `${RESOURCE} read tryRead tryWrite write`],
    [mea.Semaphore.prototype, `${RESOURCE} acquire add consume remove removeFree setPermits tryAcquire`],
    [keep(mea.Semaphore.create(1)).tryAcquire(), 'abandoned release released'],
    [keep(mea.Mutex.create()).tryLock(), 'abandon abandoned release released'],
    [lock.tryWrite(), 'abandon abandoned downgrade release released'],
    [await rx.peek(), `${CONTENTS} fdCount holderPid`],
    [await rx.recv(), `${CONTENTS} ack answer fds nack`],
    [await rx.recvRequest(), `${CONTENTS} ack answer close fds nack reply`],
  ]) {
    assert.deepEqual(namesOf(value).sort(), names.split(/\s+/).sort());
  }
  assert.equal(mea.version, fs.readFileSync('VERSION', 'utf8').trim());
  assert.equal(require('mea-channel/package.json').version, mea.version);
  assert.deepEqual(Object.keys(await import('mea-channel')).filter((name) => name in mea).sort(),
    Object.keys(mea).sort());
});

// The compiler cannot compare these with the types, since C makes them.
test('the addon gives the fields and constants that the types declare', () => {
  const declared = (file, start, end, pattern) => {
    const types = fs.readFileSync(`userlib/node/lib/${file}`, 'utf8').split(start)[1].split(end)[0];
    return types.match(pattern).sort();
  };
  const [tx] = channel('spsc');
  for (const [name, value] of Object.entries({
    Stat: tx.stat(), Config: tx.config, Info: mea.info(), LockStat: keep(mea.Mutex.create()).stat(),
  })) {
    assert.deepEqual(Object.keys(value).sort(),
      declared('index.d.ts', `interface ${name} {`, '\n}', /\w+(?=: .*;)/g));
  }
  assert.deepEqual(Object.keys(addon.constants).sort(),
    declared('addon.d.ts', 'type Constant', ';', /\w+/g));
});

test('wrong arguments are refused, with the codes of Node', async () => {
  const [tx, rx] = channel('mpmc', { attachments: true });
  const { signal } = new AbortController();
  for (const [code, calls] of Object.entries({
    ERR_INVALID_ARG_TYPE: [
      () => mea.channel(), () => mea.channel('spsc', null), () => mea.channel('spsc', { ack: 1 }),
      () => mea.openSender(3), () => mea.Sender.fromFd('3'), () => mea.Semaphore.create(),
      () => mea.Mutex.create({ mode: 0o666 }), () => tx.send(1), () => tx.send('a', { fds: 3 }),
      () => tx.send('a', { fds: [{}] }), () => tx.sendBatch('ab'), () => tx.sendBatch(['a', null]),
      () => rx.recv(signal), () => rx.recv({ signal: null }), () => rx.follow(tx), () => rx.seek(1n),
    ],
    ERR_INVALID_ARG_VALUE: [
      () => mea.channel('pipe'), () => mea.channel('spsc', { acks: true }), () => mea.unlink('a\0b'),
      () => rx.recv({ timeout: 1 }), () => tx.forceSend('a', { drop: 'any' }),
    ],
    ERR_OUT_OF_RANGE: [
      () => mea.channel('spsc', { capacity: 2 ** 32 - 1 }), () => rx.recvBatch({ limit: 0 }),
      () => tx.send('a', { fds: Array(5).fill(tx) }), () => rx.seek(NaN),
    ],
    ERR_ILLEGAL_CONSTRUCTOR: [() => new mea.Mutex(), () => new mea.Sender(3)],
  })) {
    for (const call of calls) await assert.rejects(async () => call(), { code }, `${call}`);
  }
  assert.equal(rx.stat().sent, 0);
});

test('the addon itself checks its arguments', () => {
  const [tx, rx] = channel('spsc');
  const wrong = { code: 'ERR_INVALID_ARG_TYPE' };
  for (const [name, call] of Object.entries(addon)) {
    if (typeof call === 'function' && name !== 'info') assert.throws(() => call({}), wrong, name);
  }
  assert.throws(() => addon.send(tx.fd, 'a', 0, Buffer.alloc(0)), wrong);
  assert.throws(() => addon.sendBatch(tx.fd, [{}], 0), wrong);
  assert.throws(() => addon.recv(rx.fd, Buffer.alloc(8), new Float64Array(1), 1, 0, 0), wrong);
});

test('errors say what is wrong', async () => {
  assert.throws(() => mea.channel('watch', { dropOldest: true }),
    { code: 'EINVAL', message: /dropOldest needs a queue/ });
  assert.throws(() => mea.openReceiver('/dev/null'), { code: 'ENOTTY', path: '/dev/null' });
  const [tx, rx] = channel('oneshot');
  await tx.send('a');
  await assert.rejects(tx.send('b'), { code: 'EALREADY', errno: -114, syscall: 'send' });
  const message = await rx.recv();
  assert.throws(() => message.ack(), { code: 'EINVAL', message: /no acknowledgements/ });
});

test('fromFd() takes over the right descriptor, and leaves a wrong one alone', () => {
  const handle = mea.create(freshName(), 'spsc');
  const mutex = mea.Mutex.create();
  assert.throws(() => mea.Handle.fromFd(handle.fd), { code: 'EEXIST' });
  const fds = [handle.detach(), mutex.detach()];
  assert.throws(() => mea.Sender.fromFd(fds[0]), { code: 'EBADF' });
  assert.throws(() => mea.RwLock.fromFd(fds[1]), { code: 'EPROTOTYPE' });
  assert.equal(keep(mea.Handle.fromFd(fds[0])).config.kind, 'spsc');
  assert.ok(keep(mea.Mutex.fromFd(fds[1])).tryLock());
});

test('an older module is refused', (t) => {
  t.mock.method(addon, 'abiVersion', () => 1);
  assert.throws(() => mea.channel('spsc'), { code: 'ENOTSUP', message: /has ABI 1/ });
});
