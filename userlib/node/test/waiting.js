// SPDX-License-Identifier: MIT
// Order, fairness, cancelling and closing.
'use strict';

const { getEventListeners } = require('node:events');
const fs = require('node:fs');
const {
  ABORTED, assert, channel, drain, keep, mea, pending, range, test, text, turn,
} = require('./support');

test('concurrent sends and receives are served in order', async () => {
  const [tx, rx] = channel('spsc', { capacity: 3 });
  const { signal } = new AbortController();
  const numbers = range(200);
  const receives = numbers.map(() => rx.recv({ signal }));
  assert.equal(getEventListeners(signal, 'abort').length, 1);
  const sends = numbers.map((i) => tx.send(String(i), { signal }));
  assert.equal(rx.tryRecv(), undefined);
  assert.deepEqual(await Promise.all(sends), numbers);
  assert.deepEqual((await Promise.all(receives)).map(text), numbers.map(String));
  assert.equal(getEventListeners(signal, 'abort').length, 0);
});

test('what is always ready does not starve the event loop', async () => {
  const [tx, rx] = channel('watch', { initial: 'a' });
  const mutex = keep(mea.Mutex.create());
  for (const step of [() => tx.send('a'), () => rx.peek(), async () => (await mutex.lock()).release()]) {
    let turned = false;
    setImmediate(() => turned = true);
    for (let steps = 0; !turned; steps++) {
      assert.ok(steps < 200);
      await step();
    }
  }
});

test('sends with room are made at once, however many', async () => {
  const [tx, rx] = channel('spsc');
  const sends = range(100).map(() => tx.send('a'));
  tx.close();
  await Promise.all(sends);
  assert.equal(rx.stat().depth, 100);
});

test('an aborted receive takes nothing, though its message has come', async () => {
  const [tx, rx] = channel('spsc');
  const controller = new AbortController();
  const { signal } = controller;
  const [first, kept, last] = [rx.recv({ signal }), rx.recv(), rx.recvBatch({ signal })];
  await turn();
  tx.sendBatch(['a', 'b']);
  controller.abort('why');
  await assert.rejects(first, { ...ABORTED, cause: 'why' });
  await assert.rejects(last, ABORTED);
  await assert.rejects(rx.recv({ signal }), ABORTED);
  assert.deepEqual([await kept, await rx.recv()].map(text), ['a', 'b']);
});

test('an aborted send leaves nothing, and a batch tells its part', async () => {
  const [tx, rx] = channel('spsc', { capacity: 2 });
  const controller = new AbortController();
  const { signal } = controller;
  const [batch, one] = [tx.sendBatch(['a', 'b', 'c'], { signal }), tx.send('d', { signal })];
  controller.abort();
  await Promise.all([assert.rejects(batch, { ...ABORTED, sent: 2 }), assert.rejects(one, ABORTED)]);
  tx.close();
  assert.deepEqual(await drain(rx), ['a', 'b']);
});

test('an offer is withdrawn, unless it has been taken', async () => {
  const [tx, rx] = channel('spsc', { capacity: 'rendezvous' });
  const [early, late, between] = range(3).map(() => new AbortController());
  const withdrawn = tx.send('a', { signal: early.signal });
  const taken = tx.send('b', { signal: late.signal });
  const batch = tx.sendBatch(['c', 'd'], { signal: between.signal });
  const closed = tx.send('e');
  early.abort();
  assert.equal(text(rx.tryRecv()), 'b');
  late.abort();
  assert.equal(text(rx.tryRecv()), 'c');
  between.abort();
  assert.equal(text(rx.tryRecv()), 'e');
  tx.close();
  await Promise.all([
    assert.rejects(withdrawn, ABORTED), assert.rejects(batch, { ...ABORTED, sent: 1 }), taken, closed,
  ]);
  assert.equal(rx.tryRecv(), null);
});

test("waits leave the pool's threads free", async () => {
  const mutex = keep(mea.Mutex.create());
  const hold = mutex.tryLock();
  const controller = new AbortController();
  const { signal } = controller;
  const waits = range(8).flatMap(() => [channel('spsc')[1].recv({ signal }), mutex.lock({ signal })]);
  await fs.promises.stat('/');
  controller.abort();
  await Promise.all(waits.map((wait) => assert.rejects(wait, ABORTED)));
  hold.release();
});

test('an aborted call leaves its server a reply that nobody waits for', async () => {
  const [tx, rx] = channel('spsc', { attachments: true });
  const controller = new AbortController();
  const call = tx.call('a', { signal: controller.signal });
  const request = await rx.recvRequest();
  controller.abort();
  await assert.rejects(call, ABORTED);
  assert.equal(request.reply('A'), false);
});

test('a call whose reply has come gives it, though it is aborted', async () => {
  const [tx, rx] = channel('spsc', { attachments: true });
  const controller = new AbortController();
  const call = tx.call('a', { signal: controller.signal });
  assert.equal((await rx.recvRequest()).reply('A'), true);
  controller.abort();
  assert.equal(text(await call), 'A');
});

test('leaving a loop reads nothing ahead, and hands back an unfinished job', async () => {
  const [tx, rx] = channel('spsc', { ack: true });
  await tx.sendBatch(['a', 'b']);
  for await (const job of rx) {
    job.ack();
    break;
  }
  await assert.rejects(async () => {
    for await (const job of rx) throw new Error(text(job));
  }, { message: 'b' });
  const { depth, inFlight, handedBack } = rx.stat();
  assert.deepEqual([depth, inFlight, handedBack], [1, 0, 1]);
});

test('ending an iterator ends its pending next()', async () => {
  const [tx, rx] = channel('spsc');
  const messages = rx.messages();
  const next = messages.next();
  await messages.return();
  await tx.send('a');
  assert.equal((await next).done, true);
  assert.equal(text(await rx.recv()), 'a');
});

test('close() rejects every wait, and spares the next file with that number', async () => {
  const [tx, rx] = channel('mpmc', { attachments: true, capacity: 1 });
  const idle = channel('spsc')[1];
  const waits = [tx.call('a'), tx.send('b'), idle.recv(), idle.peek()];
  assert.ok(await pending(Promise.race(waits)));
  tx.close();
  idle.close();
  const [, next] = channel('spsc');
  await Promise.all([...waits, idle.recv()].map((wait) => assert.rejects(wait, { code: 'EBADF' })));
  idle.close();
  assert.deepEqual([next.stat().depth, rx.stat().depth], [0, 1]);
});

test('a send whose attachment is closed meanwhile fails', async () => {
  const [tx, rx] = channel('spsc', { attachments: true, capacity: 1 });
  const [attached] = channel('spsc');
  await tx.send('a');
  const send = tx.send('b', { fds: [attached] });
  attached.close();
  channel('spsc');
  rx.tryRecv();
  await assert.rejects(send, { code: 'EBADF' });
});

test('waiting leaves the open file blocking', async () => {
  const [tx, rx] = channel('spsc');
  const received = rx.recv();
  await turn();
  const flags = /flags:\s*(\d+)/.exec(fs.readFileSync(`/proc/self/fdinfo/${rx.fd}`, 'utf8'))[1];
  assert.equal(parseInt(flags, 8) & fs.constants.O_NONBLOCK, 0);
  tx.close();
  assert.equal(await received, null);
});

test('under random aborts, exactly what was reported as sent arrives', async (t) => {
  let state = Number(process.env.MEA_SEED ?? Date.now() % 1e6) + 1;
  t.diagnostic(`MEA_SEED=${state - 1}`);
  const random = (below) => (state = state * 48271 % 0x7fffffff) % below;

  for (const capacity of [1, 'rendezvous']) {
    const [tx, rx] = channel('mpmc', { capacity });
    const [sent, received, controllers, calls] = [[], [], [], []];
    for (const i of range(process.env.MEA_THOROUGH ? 5000 : 150)) {
      const controller = new AbortController();
      const { signal } = controller;
      const call = random(2) ? tx.send(`${i}`, { signal }).then(() => sent.push(i)) :
        rx.recv({ signal }).then((message) => received.push(Number(text(message))));
      calls.push(call.catch((error) => assert.equal(error.name, 'AbortError')));
      controllers.push(controller);
      if (random(2)) controllers.splice(random(controllers.length), 1)[0].abort();
      if (!random(3)) await turn();
    }
    for (const controller of controllers) controller.abort();
    await Promise.all(calls);
    tx.close();
    received.push(...(await drain(rx)).map(Number));
    const sorted = (numbers) => numbers.sort((a, b) => a - b);
    assert.ok(sent.length);
    assert.deepEqual(sorted(received), sorted(sent));
  }
});
