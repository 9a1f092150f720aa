// SPDX-License-Identifier: MIT
'use strict';

const addon = require('./addon');
const { Descriptor } = require('./descriptor');
const { Endpoint, adopt, controlFlags, resize, subscribe } = require('./end');
const { check, errno, systemError } = require('./errors');
const inbox = require('./inbox');
const { AGAIN } = require('./line');
const { Receiver } = require('./receiver');
const { NO_FDS, attachments } = require('./resource');
const validate = require('./validate');

/** @typedef {import('./index').Data} Data */
/** @typedef {import('./index').WaitOptions} WaitOptions */

const C = addon.constants;

const ATTACH_REASONS = {
  EINVAL: 'attachments need a channel with that option, and are senders or memfds',
};

/** @type {(result: number, syscall: string) => number | typeof AGAIN} */
const attempted = (result, syscall) =>
  result === -errno.EAGAIN ? AGAIN : check(result, syscall, ATTACH_REASONS);

class Sender extends Endpoint {
  #descriptor;
  #line;

  /** @param {Descriptor} descriptor */
  constructor(descriptor, inherited = false) {
    super(descriptor);
    this.#descriptor = descriptor;
    this.#line = descriptor.line(C.POLLOUT);
    if (this.config.lines && !inherited) this.stream = true;
  }

  /**
   * @param {number} fd
   * @returns {import('./index').Sender}
   */
  static fromFd(fd) {
    return new Sender(adopt(fd, C.ROLE_SENDER, 'sender'), true);
  }

  /**
   * @param {Data} data
   * @param {import('./index').SendOptions} [options]
   */
  async send(data, options) {
    const bytes = validate.bytes(data);
    const { fds, signal } = validate.options(options, ['fds', 'signal']);
    const attached = attachments(fds);
    const operation = this.config.capacity === 'rendezvous' ? this.#offer(bytes, attached) :
      { name: 'send', attempt: () => attempted(this.#send(bytes, attached), 'send') };
    return this.#line.give(operation, signal);
  }

  /**
   * @param {Data} data
   * @param {import('./index').AttachOptions} [options]
   */
  trySend(data, options) {
    const bytes = validate.bytes(data);
    const attached = attachments(validate.options(options, ['fds']).fds);
    return !this.#line.waiting && attempted(this.#send(bytes, attached), 'send') !== AGAIN;
  }

  /**
   * @param {ArrayBufferView} bytes
   * @param {() => Int32Array} attached
   */
  #send(bytes, attached, flags = C.SEND_NONBLOCK) {
    const fds = attached();
    return addon.send(this.#descriptor.use('send'), bytes, flags, fds);
  }

  /**
   * Two peers of a rendezvous that never block meet only through an offer.
   * @param {ArrayBufferView} bytes
   * @param {() => Int32Array} attached
   */
  #offer(bytes, attached = () => NO_FDS) {
    let parked = false;
    const end = () => {
      parked = false;
      return addon.offerEnd(this.fd);
    };
    return {
      name: 'send',
      attempt: () => {
        if (parked) return this.#descriptor.poll(C.POLLOUT) ? check(end(), 'send') : AGAIN;
        const result = this.#send(bytes, attached, C.SEND_OFFER);
        parked = result === -errno.EINPROGRESS;
        return parked ? AGAIN : check(result, 'send', ATTACH_REASONS);
      },
      // If a receiver has it already, a rejection would invite sending it twice.
      withdraw: () => {
        const seq = parked ? end() : -1;
        return seq < 0 ? AGAIN : seq;
      },
    };
  }

  /**
   * @param {readonly Data[]} messages
   * @param {WaitOptions} [options]
   */
  async sendBatch(messages, options) {
    const list = validate.array(messages, 'messages').map((data) => validate.bytes(data));
    const signal = validate.signalOf(options);
    /** @type {(sent: number) => import('./line').Operation<number>} */
    const step = (sent) => this.config.capacity === 'rendezvous' ? counted(this.#offer(list[sent])) :
      { name: 'send', attempt: () => attempted(addon.sendBatch(this.fd, list, sent), 'send') };
    await this.#giveAll(list.length, step, signal);
  }

  /**
   * @param {Data} data
   * @param {WaitOptions} [options]
   */
  async write(data, options) {
    const view = validate.bytes(data);
    const bytes = new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
    const signal = validate.signalOf(options);
    if (!this.config.lines || this.config.capacity === 'rendezvous') {
      throw systemError(-errno.EINVAL, 'write', {
        EINVAL: 'it takes a channel with lines that is no rendezvous',
      });
    }
    check(addon.set(this.#descriptor.use('write'), C.SET_STREAM, 1), 'write');
    await this.#giveAll(bytes.length, (sent) => ({
      name: 'write',
      attempt: () => attempted(addon.write(this.fd, bytes.subarray(sent)), 'write'),
    }), signal);
  }

  /**
   * Sends in several steps, with one place in the line. An error tells how far it came.
   * @param {number} total
   * @param {(sent: number) => import('./line').Operation<number>} stepFrom
   *   gives an operation that returns how much more it has sent
   * @param {AbortSignal} [signal]
   */
  async #giveAll(total, stepFrom, signal) {
    let sent = 0;
    /** @type {import('./line').Operation<number> | undefined} */
    let step;
    const attempt = () => {
      while (sent < total) {
        const count = (step ??= stepFrom(sent)).attempt();
        if (count === AGAIN) return AGAIN;
        sent += count;
        step = undefined;
      }
      return sent;
    };
    const withdraw = () => {
      const count = step?.withdraw?.();
      if (typeof count === 'number') sent += count;
      return sent === total ? sent : AGAIN;
    };
    try {
      await this.#line.give({ name: 'send', attempt, withdraw }, signal);
    } catch (error) {
      throw Object.assign(/** @type {Error} */ (error), { sent });
    }
  }

  /**
   * @param {Data} data
   * @param {import('./index').ForceOptions} [options]
   * @returns {import('./index').Eviction | undefined}
   */
  forceSend(data, options) {
    const bytes = validate.bytes(data);
    const { drop = 'oldest' } = validate.options(options, ['drop']);
    if (drop !== 'oldest' && drop !== 'newest') {
      throw validate.wrongValue('drop', "'oldest' or 'newest'", drop);
    }
    const how = drop === 'oldest' ? C.SEND_DROP_OLDEST : C.SEND_DROP_NEWEST;
    const room = inbox.reserve(this.config.maxSize);
    const count = check(addon.forceSend(this.fd, bytes, how, room, inbox.rows), 'forceSend', {
      EINVAL: 'it takes a queue',
    });
    return count ? { count, data: inbox.data(0), seq: inbox.field(0, C.ROW_SEQ) } : undefined;
  }

  /**
   * @param {Data} data
   * @param {import('./index').CallOptions} [options]
   */
  async call(data, options) {
    const bytes = validate.bytes(data);
    const { fds, signal, maxReplySize = this.config.maxSize } =
      validate.options(options, ['fds', 'signal', 'maxReplySize']);
    const attached = attachments(fds, C.MAX_FDS - 1);
    validate.integer(maxReplySize, 'maxReplySize', 1, 2 ** 32 - 1);
    if (!this.config.attachments) {
      throw systemError(-errno.EINVAL, 'call', { EINVAL: 'it takes a queue with attachments' });
    }
    const attempt = () => {
      const others = attached();
      const fd = attempted(addon.callStart(this.fd, bytes, others, maxReplySize), 'call');
      return fd === AGAIN ? AGAIN : new Receiver(new Descriptor(fd, this.#descriptor));
    };
    const receiver = await this.#line.give({ name: 'call', attempt }, signal);
    try {
      const reply = await receiver.recv({ signal }).catch((error) => {
        if (receiver.closed) throw error;
        // From here on a reply fails, so none that succeeded goes unseen.
        if (!receiver.leave()) throw error;
        return receiver.tryRecv();
      });
      if (reply) return reply;
      throw systemError(-errno.ECONNRESET, 'call', {
        ECONNRESET: 'the server dropped the request or died',
      });
    } finally {
      receiver.close();
    }
  }

  /**
   * @param {import('./index').SenderOptions} [options]
   * @returns {import('./index').Sender}
   */
  clone(options) {
    const flags = controlFlags(options);
    return new Sender(new Descriptor(check(addon.cloneSender(this.fd, flags), 'clone')));
  }

  /**
   * @param {import('./index').SubscribeOptions} [options]
   * @returns {import('./index').Receiver}
   */
  subscribe(options) {
    return new Receiver(subscribe(this, options));
  }

  /** @param {import('./index').Limits} limits */
  resize(limits) {
    resize(this, limits);
  }

  shutdown() {
    check(addon.shutdown(this.fd), 'shutdown');
  }
}

/**
 * Makes an offer, whose result is a sequence number, count as one message.
 * @param {Required<import('./line').Operation<number>>} offer
 * @returns {import('./line').Operation<number>}
 */
function counted({ name, attempt, withdraw }) {
  return {
    name,
    attempt: () => attempt() === AGAIN ? AGAIN : 1,
    withdraw: () => withdraw() === AGAIN ? AGAIN : 1,
  };
}

module.exports = { Sender };
