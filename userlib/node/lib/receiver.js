// SPDX-License-Identifier: MIT
'use strict';

const addon = require('./addon');
const { Descriptor } = require('./descriptor');
const { Endpoint, adopt, browse, subscribe } = require('./end');
const { check, errno } = require('./errors');
const inbox = require('./inbox');
const { iterate } = require('./iterator');
const { AGAIN, paced } = require('./line');
const { Message, MessageCopy, Request } = require('./message');
const validate = require('./validate');

/** @typedef {import('./index').WaitOptions} WaitOptions */

const C = addon.constants;

const DEFAULT_BATCH = 64;
const SEEK_REASONS = {
  EINVAL: "only a broadcast-overflow's receiver can seek",
  ERANGE: 'the channel has not come that far',
};

class Receiver extends Endpoint {
  #descriptor;
  #line;
  /** Whether close() is to say that a backlog is lost, should the name be gone by then */
  #guardsBacklog;

  /** @param {Descriptor} descriptor */
  constructor(descriptor) {
    super(descriptor);
    this.#descriptor = descriptor;
    this.#line = descriptor.line(C.POLLIN);
    this.#guardsBacklog = /^[sm]p[sm]c$/.test(this.config.kind) && this.stat().named;
    if (this.config.ack) this.perProcess = true;
  }

  /**
   * @param {number} fd
   * @returns {import('./index').Receiver}
   */
  static fromFd(fd) {
    return new Receiver(adopt(fd, C.ROLE_RECEIVER, 'receiver'));
  }

  get perProcess() {
    return (check(addon.set(this.fd, 0, 0), 'perProcess') & C.SET_PER_PROCESS) !== 0;
  }

  set perProcess(on) {
    const value = validate.boolean(on, 'perProcess') ? 1 : 0;
    check(addon.set(this.fd, C.SET_PER_PROCESS, value), 'perProcess');
  }

  /**
   * Returns how many messages are now in the inbox, which is 0 at the end.
   * @param {number} count
   * @param {number} flags
   */
  #fetch(count, flags, call = addon.recv) {
    const result = inbox.fetch(call, this.#descriptor.use('recv'), this.config, count, flags);
    return result === -errno.EAGAIN ? AGAIN : check(result, 'recv');
  }

  /**
   * @template T
   * @param {new (index: number, config: import('./index').Config, receiver: Descriptor) => T} Type
   * @returns {T | null | typeof AGAIN}
   */
  #one(Type, flags = 0, call = addon.recv) {
    const count = this.#fetch(1, flags, call);
    if (count === AGAIN) return AGAIN;
    return count ? new Type(0, this.config, this.#descriptor) : null;
  }

  #message = { name: 'recv', attempt: () => this.#one(Message) };
  #request = { name: 'recv', attempt: () => this.#one(Request, 0, addon.recvRequest) };

  /**
   * @param {WaitOptions} [options]
   * @returns {Promise<import('./index').Message | null>}
   */
  async recv(options) {
    return this.#line.take(this.#message, validate.signalOf(options));
  }

  /** @returns {import('./index').Message | null | undefined} */
  tryRecv() {
    const result = this.#line.waiting ? AGAIN : this.#one(Message);
    return result === AGAIN ? undefined : result;
  }

  /**
   * @param {import('./index').BatchOptions} [options]
   * @returns {Promise<import('./index').Message[] | null>}
   */
  async recvBatch(options) {
    const { limit = DEFAULT_BATCH, signal } = validate.options(options, ['limit', 'signal']);
    validate.integer(limit, 'limit', 1, C.MAX_BATCH);
    const attempt = () => {
      const length = this.#fetch(limit, 0);
      if (length === AGAIN) return AGAIN;
      if (!length) return null;
      return Array.from({ length }, (_, i) => new Message(i, this.config, this.#descriptor));
    };
    return this.#line.take({ name: 'recv', attempt }, signal);
  }

  /**
   * @param {WaitOptions} [options]
   * @returns {Promise<import('./index').Request | null>}
   */
  async recvRequest(options) {
    return this.#line.take(this.#request, validate.signalOf(options));
  }

  /**
   * @param {WaitOptions} [options]
   * @returns {Promise<import('./index').MessageCopy | null>}
   */
  async peek(options) {
    const attempt = () => this.#one(MessageCopy, C.RECV_PEEK);
    const signal = validate.signalOf(options);
    // A watch has its value whatever the calls ahead of this one are waiting for.
    const current = this.config.kind === 'watch' && !signal?.aborted && this.#line.waiting ?
      attempt() : AGAIN;
    return current === AGAIN ? this.#line.take({ name: 'peek', attempt }, signal) : paced(current);
  }

  /**
   * @param {WaitOptions} [options]
   * @returns {AsyncIterableIterator<import('./index').Message>}
   */
  messages(options) {
    return iterate(this.#line, this.#message.attempt, validate.signalOf(options));
  }

  /**
   * @param {WaitOptions} [options]
   * @returns {AsyncIterableIterator<import('./index').Request>}
   */
  requests(options) {
    return iterate(this.#line, this.#request.attempt, validate.signalOf(options));
  }

  [Symbol.asyncIterator]() {
    return this.messages();
  }

  browse(from = 0) {
    return browse(this, from);
  }

  /** @param {number} seq */
  seek(seq) {
    check(addon.seek(this.fd, validate.integer(seq, 'seq'), 0), 'seek', SEEK_REASONS);
    this.#line.serve();
  }

  /** @param {number} count */
  seekLast(count) {
    check(addon.seek(this.fd, validate.integer(count, 'count'), 1), 'seek', SEEK_REASONS);
    this.#line.serve();
  }

  /** @returns {import('./index').Receiver} */
  clone() {
    const clone = new Receiver(new Descriptor(check(addon.cloneReceiver(this.fd), 'clone')));
    clone.#guardsBacklog ||= this.#guardsBacklog;
    return clone;
  }

  /**
   * @param {import('./index').SubscribeOptions} [options]
   * @returns {import('./index').Receiver}
   */
  subscribe(options) {
    return new Receiver(subscribe(this, options));
  }

  /**
   * @param {import('./index').Receiver[]} others
   * @returns {import('./index').Receiver}
   */
  follow(...others) {
    const leaders = Int32Array.from([this, ...others], (leader) => {
      if (leader instanceof Receiver) return leader.fd;
      throw validate.wrongType('a leader', 'a Receiver', leader);
    });
    return new Receiver(new Descriptor(check(addon.follow(leaders), 'follow', {
      EINVAL: 'it takes up to 16 receivers of one disruptor',
    })));
  }

  leave() {
    const count = check(addon.leave(this.fd), 'leave', { EINVAL: 'it takes a queue or a oneshot' });
    this.#guardsBacklog = false;
    return count;
  }

  close() {
    const stat = this.#guardsBacklog && !this.closed && this.stat();
    super.close();
    if (stat && !stat.named && stat.receivers === 1 && stat.depth + stat.inFlight) {
      process.emitWarning(
        'the last receiver of a queue whose name was removed has closed; unless another ' +
        `process shares it, its backlog of ${stat.depth + stat.inFlight} is lost`,
        { code: 'MEA_BACKLOG_LOST' },
      );
    }
  }
}

module.exports = { Receiver };
