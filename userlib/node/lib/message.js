// SPDX-License-Identifier: MIT
// Received messages, and the ways to finish with one.
'use strict';

const addon = require('./addon');
const { Descriptor } = require('./descriptor');
const { check, errno, systemError } = require('./errors');
const { data, field, hasExtras } = require('./inbox');
const { attachments } = require('./resource');
const validate = require('./validate');

/** @typedef {import('./index').Config} Config */
/** @typedef {import('./index').Data} Data */

const C = addon.constants;

const NOT_IN_FLIGHT = {
  EINVAL: 'the channel has no acknowledgements',
  ENOENT: 'the message has been acknowledged or handed back already',
};

/** Each constructor reads the message at `index` of the inbox. */
class Contents {
  /**
   * @param {number} index
   * @param {Config} config
   */
  constructor(index, config) {
    this.data = data(index);
    this.seq = field(index, C.ROW_SEQ);
    this.lag = field(index, C.ROW_LAG);
    this.deliveries = hasExtras(config) ? field(index, C.ROW_DELIVERIES) : 1;
    this.handedBack = config.ack ? field(index, C.ROW_HANDED_BACK) : 0;
    this.credentials = config.credentials ? {
      pid: field(index, C.ROW_PID), uid: field(index, C.ROW_UID), gid: field(index, C.ROW_GID),
    } : undefined;
    this.timeNs = config.timestamps ?
      BigInt(field(index, C.ROW_SECONDS)) * 1_000_000_000n +
      BigInt(field(index, C.ROW_NANOSECONDS)) : undefined;
  }
}

class MessageCopy extends Contents {
  /**
   * @param {number} index
   * @param {Config} config
   */
  constructor(index, config) {
    super(index, config);
    this.fdCount = config.attachments ? field(index, C.ROW_NR_FDS) : 0;
    this.inFlight = config.ack && field(index, C.ROW_IN_FLIGHT) !== 0;
    this.holderPid = this.inFlight ? field(index, C.ROW_HOLDER_PID) : 0;
  }
}

class Message extends Contents {
  #receiver;
  #seq = this.seq;
  // Once it is handed back, its number may come to name another delivery.
  /** @type {'none' | 'due' | 'done'} */
  #settling;

  /**
   * @param {number} index
   * @param {Config} config
   * @param {Descriptor} receiver
   */
  constructor(index, config, receiver) {
    super(index, config);
    this.#receiver = receiver;
    this.#settling = config.ack ? 'due' : 'none';
    /** @type {number[]} */
    this.fds = [];
    const count = config.attachments ? field(index, C.ROW_NR_FDS) : 0;
    for (let i = 0; i < count; i++) this.fds.push(field(index, C.ROW_FDS + i));
  }

  get inFlight() {
    return this.#settling === 'due' && !this.#receiver.closed;
  }

  ack() {
    this.#settle('ack', (fd) => addon.settle(fd, this.#seq, 0));
  }

  nack() {
    this.#settle('nack', (fd) => addon.settle(fd, this.#seq, 1));
  }

  /** @param {Data} data */
  answer(data) {
    const bytes = validate.bytes(data);
    return this.#settle('answer', (fd) => addon.answer(fd, this.#seq, bytes)) > 0;
  }

  /**
   * @param {string} syscall
   * @param {(fd: number) => number} call
   */
  #settle(syscall, call) {
    if (this.#settling !== 'due') {
      const number = this.#settling === 'done' ? errno.ENOENT : errno.EINVAL;
      throw systemError(-number, syscall, NOT_IN_FLIGHT);
    }
    const result = check(call(this.#receiver.use(syscall)), syscall, NOT_IN_FLIGHT);
    this.#settling = 'done';
    return result;
  }
}

class Request extends Message {
  /** @type {Descriptor | number} the sender for the reply, or -errno */
  #reply;

  /**
   * @param {number} index
   * @param {Config} config
   * @param {Descriptor} receiver
   */
  constructor(index, config, receiver) {
    super(index, config, receiver);
    const fd = this.fds.shift() ?? -errno.ENOMSG;
    // A request that returns to the queue as its receiver closes is the next worker's.
    this.#reply = fd < 0 ? fd : new Descriptor(fd, config.ack ? receiver : undefined);
  }

  /**
   * @param {Data} data
   * @param {import('./index').AttachOptions} [options]
   */
  reply(data, options) {
    const bytes = validate.bytes(data);
    const fds = attachments(validate.options(options, ['fds']).fds)();
    const result = typeof this.#reply === 'number' ? this.#reply :
      addon.send(this.#reply.use('reply'), bytes, C.SEND_NONBLOCK | C.SEND_UNSTAMPED, fds);
    // After a reply that is too long or has a wrong attachment, another can say so.
    if (![errno.EMSGSIZE, errno.EINVAL, errno.EBADF].includes(-result)) this.close();
    if (result === -errno.EPIPE || result === -errno.EALREADY) return false;
    check(result, 'reply', {
      ENOMSG: 'the message did not come from a call',
      EPERM: "the reply's channel has credentials, which would stamp the reply as this user's",
    });
    return true;
  }

  ack() {
    super.ack();
    this.close();
  }

  nack() {
    super.nack();
    this.close();
  }

  /** @param {Data} data */
  answer(data) {
    const waited = super.answer(data);
    this.close();
    return waited;
  }

  close() {
    if (typeof this.#reply !== 'number') this.#reply.close();
  }

  [Symbol.dispose]() {
    this.close();
  }
}

module.exports = { Message, MessageCopy, Request };
